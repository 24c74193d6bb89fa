name: pawl
description: Verify or review a pull request, with annotations, a job summary and SARIF.

inputs:
  command:
    description: verify, which needs no model, or review.
    default: verify
  base:
    description: The revision to compare with. The default is the pull request's base.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  task:
    description: For review, what the change is meant to do.
    default: ""
  model:
    description: For review, the reviewer's PROVIDER/ID. Its key comes from the step's env.
    default: ""
  max-cost:
    description: For review, the most to spend, in USD.
    default: ""
  checks:
    description: Commands that must pass, one a line. The default is the project's own.
    default: ""
  may-change:
    description: Paths of tests or check configuration that are meant to change, one a line.
    default: ""
  allow:
    description: Grants such as net=registries, one a line.
    default: ""
  working-directory:
    description: The workspace.
    default: .
  pawl:
    description: The path of a pawl to use. The default is to build this one with the runner's Go.
    default: ""

outputs:
  verdict:
    description: pass, fail or blocked.
    value: ${{ steps.run.outputs.verdict }}
  sarif:
    description: The path of the findings as SARIF.
    value: ${{ steps.run.outputs.sarif }}
  report:
    description: The path of the evidence as one HTML file.
    value: ${{ steps.run.outputs.report }}

# Inputs reach the scripts only as variables, so none is ever read as shell text.
runs:
  using: composite
  steps:
    - name: Build pawl
      if: inputs.pawl == ''
      shell: bash
      run: |
        CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS='' \
          go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -o "$RUNNER_TEMP/pawl-bin/pawl" ./cmd/pawl

    - name: Run pawl
      id: run
      shell: bash
      env:
        IN_COMMAND: ${{ inputs.command }}
        IN_BASE: ${{ inputs.base }}
        IN_TASK: ${{ inputs.task }}
        IN_MODEL: ${{ inputs.model }}
        IN_MAX_COST: ${{ inputs.max-cost }}
        IN_CHECKS: ${{ inputs.checks }}
        IN_MAY_CHANGE: ${{ inputs.may-change }}
        IN_ALLOW: ${{ inputs.allow }}
        IN_DIRECTORY: ${{ inputs.working-directory }}
        IN_PAWL: ${{ inputs.pawl }}
      run: |
        refuse() { echo "::error title=pawl::$1"; exit 2; }
        [[ $IN_COMMAND == verify || $IN_COMMAND == review ]] || refuse "command must be verify or review."
        [[ -n $IN_BASE ]] || refuse "This is no pull request, so give the input base."
        git -C "$IN_DIRECTORY" merge-base --end-of-options "$IN_BASE" HEAD > /dev/null 2>&1 ||
          refuse "The checkout does not reach the base. Give actions/checkout fetch-depth: 0."

        out=$(mktemp -d "$RUNNER_TEMP/pawl.XXXXXX")
        pawl() { PAWL_HOME=$out/state command "${IN_PAWL:-$RUNNER_TEMP/pawl-bin/pawl}" --workspace="$IN_DIRECTORY" "$@"; }
        args=("--base=$IN_BASE")
        each() {
          while IFS= read -r line; do
            if [[ -n $line ]]; then args+=("$1=$line"); fi
          done <<< "$2"
        }
        each --check "$IN_CHECKS"
        each --may-change "$IN_MAY_CHANGE"
        each --allow "$IN_ALLOW"
        if [[ $IN_COMMAND == review ]]; then
          each --model "$IN_MODEL"
          each --max-cost "$IN_MAX_COST"
          if [[ -n $IN_TASK ]]; then
            printf '%s' "$IN_TASK" > "$out/task"
            args+=("--file=$out/task")
          fi
        fi

        # The log quotes the pull request, which must not pass for workflow commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        code=0
        pawl "$IN_COMMAND" "${args[@]}" < /dev/null 2>&1 || code=$?
        echo "::$token::"

        case $code in
          0) verdict=pass ;;
          3) verdict=fail ;;
          4) verdict=blocked ;;
          *) echo "::error title=pawl::pawl ended with exit $code, and no result. The log says why."; exit "$code" ;;
        esac
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        pawl annotate --sarif "$out/pawl.sarif"
        pawl report --markdown >> "$GITHUB_STEP_SUMMARY"
        pawl report --output "$out/report.html" > /dev/null
        printf 'sarif=%s\nreport=%s\n' "$out/pawl.sarif" "$out/report.html" >> "$GITHUB_OUTPUT"
        exit "$code"
