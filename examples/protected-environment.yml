# For an environment that has Countersign as a deployment protection rule. The first job tells the App the run's
# inputs and waits with no secrets. The rule holds the second job unless this attempt of the run holds a claim.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The version to publish
        required: true

permissions: {}

jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: your-org/countersign@main # Your copy of Countersign. Pin it to a commit.
        with:
          countersign-url: https://countersign.example.com

  release:
    needs: gate
    runs-on: ubuntu-latest
    environment: production
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
      - run: ./release.sh "$VERSION"
        env:
          VERSION: ${{ inputs.version }}
          RELEASE_KEY: ${{ secrets.RELEASE_KEY }}
