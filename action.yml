name: Countersign gate
description: Lets a dispatched job go on only if a person approved this workflow, commit and inputs
branding:
  icon: check-square
  color: green

inputs:
  countersign-url:
    description: The address of your Countersign App, such as https://countersign.example.com
    required: true
  wait-minutes:
    description: How long to wait for an approval. With 0 the step fails as soon as it has the line to approve with
    default: "30"

outputs:
  digest:
    description: The digest of the dispatch that was let through

runs:
  using: node24
  main: action/main.js
