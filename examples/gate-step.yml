# The job stops at its first step until a person has approved this workflow, commit and inputs.
name: Deploy

on:
  workflow_dispatch:
    inputs:
      target:
        description: Where to deploy
        type: choice
        options: [staging, prod]
        required: true
      dry_run:
        description: Only say what would happen
        type: boolean
        default: false

permissions: {}

jobs:
  deploy:
    runs-on: ubuntu-latest
    # Limit this environment to protected branches, or a copy of this file without the gate gets its secrets.
    environment: ${{ inputs.target }}
    permissions:
      contents: read
      id-token: write
    steps:
      # In the job that it guards: a job that is re-run alone does not repeat the jobs that it needs.
      - uses: your-org/countersign@main # Your copy of Countersign. Pin it to a commit.
        with:
          countersign-url: https://countersign.example.com
          wait-minutes: 30
      - uses: actions/checkout@v5
      - run: ./deploy.sh "$TARGET" "$DRY_RUN"
        env:
          TARGET: ${{ inputs.target }}
          DRY_RUN: ${{ inputs.dry_run }}
          DEPLOY_KEY: ${{ secrets.DEPLOY_KEY }}
