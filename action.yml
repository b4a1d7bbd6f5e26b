name: truepass
description: Verify a pull request against its base. A pass counts only if it could have failed.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: The check, such as `pytest -q`. Several lines are one script, which ends at the first that fails.
  specs:
    description: Files, folders, patterns or names of specs, one a line, or `none`. By default, all in .truepass/specs.
  look:
    description: Paths of pages to look at before and after, one a line. A fix of styles alone is looked at anyway.
  skills:
    description: A folder of agent skills, such as `.`. With it, the job runs `truepass skill check` and no other check.
  skill-flags:
    description: Further flags of `skill check`, one a line, such as `--max-cost=5`.
  fail-on:
    description: The verdicts that fail the job. `all`, `never`, or some of code_defect, spec_defect, cannot_run and needs_human.
    default: all
  fix:
    description: Whether a check must fail on the base. `auto` goes by the pull request's title and labels; or `true`, `false`.
    default: auto
  setup:
    description: A script that runs in each side's copy first, to build or to install.
  timeout:
    description: The limit for one run, such as `90s`. By default, the one in the settings.
  runs:
    description: How often each side runs, for a bug that comes and goes.
  known-failures:
    description: Whether to set aside untouched tests that fail alike on both sides.
    default: "false"
  base:
    description: The branch or commit to compare with. By default, the event's.
  working-directory:
    description: Where the command runs.
    default: .
  lang:
    description: The report's language, `en` or `ko`. By default, the one in the settings.
  pages:
    description: Whether to install what looks and page scenes need. They use the runner's Chrome or Chromium.
    default: "false"
  python:
    description: The path of a Python 3.11 or later for truepass itself. By default, actions/setup-python provides one.
  token:
    description: Used to fetch the base, and never passed to the checks.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, code_defect, spec_defect, cannot_run or needs_human.
    value: ${{ steps.verify.outputs.verdict }}
  is-fix:
    description: Whether a check had to fail on the base.
    value: ${{ steps.verify.outputs.is-fix }}
  shows-fix:
    description: Whether everything passed, and a check that passed was confirmed to fail on the base.
    value: ${{ steps.verify.outputs.shows-fix }}
  base:
    description: The commit that it was compared with.
    value: ${{ steps.verify.outputs.base }}
  report:
    description: The path of the JSON document.
    value: ${{ steps.verify.outputs.report }}
  junit:
    description: The path of the JUnit XML.
    value: ${{ steps.verify.outputs.junit }}

# Inputs reach the scripts as variables only, so no text of a pull request is ever read as shell.
# Python runs with -I, so neither the checkout nor PYTHONPATH can supply a module in the place of ours.
runs:
  using: composite
  steps:
    - id: python
      if: inputs.python == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install truepass
      shell: bash
      env:
        TRUEPASS_PYTHON: ${{ inputs.python || steps.python.outputs.python-path }}
        TRUEPASS_PROVIDED: ${{ steps.python.outputs.python-path }}
        TRUEPASS_PAGES: ${{ inputs.pages }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        unset PYTHONPATH PYTHONHOME
        package=.
        [[ $TRUEPASS_PAGES != [Tt]rue ]] || package='.[pages]'
        home=$(mktemp -d "$RUNNER_TEMP/truepass.XXXXXX")
        python=$home/bin/python

        # setup-python's Linux builds find their library only in /opt/hostedtoolcache, where a self-hosted runner or a
        # container may not keep them. Ours comes last in the search, so the job's own Python still finds its own.
        library=${TRUEPASS_PROVIDED%/bin/*}/lib
        if [[ -n $TRUEPASS_PROVIDED ]] && ldd "$TRUEPASS_PROVIDED" 2>/dev/null | grep libpython | grep -qvF "$library/"; then
          export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$library
          python=$home/start
          printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$LD_LIBRARY_PATH" "$home/bin/python" > "$python"
          chmod +x "$python"
        fi

        "${TRUEPASS_PYTHON:-python3}" -I -m venv "$home"
        "$python" -I -m pip install --quiet --disable-pip-version-check --constraint constraints.txt "$package"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    # A step of its own, so that the token is gone before any of the pull request's code runs.
    - id: fetch
      name: Fetch the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRUEPASS_PYTHON: ${{ steps.install.outputs.python }}
        TRUEPASS_BASE: ${{ inputs.base }}
        TRUEPASS_TOKEN: ${{ inputs.token }}
      run: |
        # The next step meets the same obstacle, and reports it as a verdict.
        "$TRUEPASS_PYTHON" -I -X utf8 -m truepass ci --fetch-only --base="$TRUEPASS_BASE" || true

    - id: verify
      name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRUEPASS_PYTHON: ${{ steps.install.outputs.python }}
        TRUEPASS_COMMAND: ${{ inputs.command }}
        TRUEPASS_SPECS: ${{ inputs.specs }}
        TRUEPASS_LOOK: ${{ inputs.look }}
        TRUEPASS_SKILLS: ${{ inputs.skills }}
        TRUEPASS_SKILL_FLAGS: ${{ inputs.skill-flags }}
        TRUEPASS_FAIL_ON: ${{ inputs.fail-on }}
        TRUEPASS_FIX: ${{ inputs.fix }}
        TRUEPASS_SETUP: ${{ inputs.setup }}
        TRUEPASS_TIMEOUT: ${{ inputs.timeout }}
        TRUEPASS_RUNS: ${{ inputs.runs }}
        TRUEPASS_KNOWN_FAILURES: ${{ inputs.known-failures }}
        TRUEPASS_BASE: ${{ inputs.base }}
        TRUEPASS_LANG: ${{ inputs.lang }}
      run: |
        refuse() { echo "::error title=truepass::$1"; exit 2; }
        reports=$(mktemp -d "$RUNNER_TEMP/truepass-reports.XXXXXX")
        shared=(--fail-on="$TRUEPASS_FAIL_ON" --base="$TRUEPASS_BASE" --report="$reports/report.json" --junit="$reports/junit.xml")
        shared+=(${TRUEPASS_TIMEOUT:+"--timeout=$TRUEPASS_TIMEOUT"} ${TRUEPASS_RUNS:+"--runs=$TRUEPASS_RUNS"} ${TRUEPASS_LANG:+"--lang=$TRUEPASS_LANG"})
        flags=("${shared[@]}" ${TRUEPASS_SETUP:+"--setup=$TRUEPASS_SETUP"} ${TRUEPASS_LOOK:+"--look=$TRUEPASS_LOOK"})
        case $TRUEPASS_FIX in
          [Tt]rue) flags+=(--fix) ;;
          [Ff]alse) flags+=(--no-fix) ;;
          [Aa]uto | "") ;;
          *) refuse "fix: expected auto, true or false" ;;
        esac
        case $TRUEPASS_KNOWN_FAILURES in
          [Tt]rue) flags+=(--known-failures) ;;
          [Ff]alse | "") ;;
          *) refuse "known-failures: expected true or false" ;;
        esac

        if [[ -n $TRUEPASS_SKILLS && -n $TRUEPASS_COMMAND$TRUEPASS_SPECS$TRUEPASS_LOOK$TRUEPASS_SETUP ]]; then
          refuse "skills: give command, specs, look and setup to a step of their own"
        fi
        [[ -n $TRUEPASS_SKILLS || -z $TRUEPASS_SKILL_FLAGS ]] || refuse "skill-flags: name the folder of skills too"

        verify() {
          # The line end before the specs keeps them from being read as a flag.
          "$TRUEPASS_PYTHON" -I -X utf8 -m truepass ci "${flags[@]}" $'\n'"$TRUEPASS_SPECS" \
            -- ${TRUEPASS_COMMAND:+"$TRUEPASS_COMMAND"}
        }
        check_skills() {
          local code=0 flag value
          while read -r flag value; do
            # `--flag=a b` is one word, and `--flag a b` is two.
            if [[ $flag == *=* ]]; then shared+=("$flag${value:+ $value}"); else shared+=(${flag:+"$flag"} ${value:+"$value"}); fi
          done <<< "${TRUEPASS_SKILL_FLAGS//$'\r'/}"
          # What an agent or a suite's script would tell the runner is dropped.
          GITHUB_OUTPUT=/dev/null GITHUB_STEP_SUMMARY=/dev/null GITHUB_ENV=/dev/null GITHUB_PATH=/dev/null GITHUB_STATE=/dev/null \
            "$TRUEPASS_PYTHON" -I -X utf8 -m truepass skill check "${shared[@]}" --markdown="$reports/summary.md" \
            -- "$TRUEPASS_SKILLS" || code=$?
          if [[ -f $reports/report.json ]]; then
            cat "$reports/summary.md" >> "$GITHUB_STEP_SUMMARY"
            sed -nE 's/^  "(verdict|base)": "([a-z0-9_]*)",$/\1=\2/p' "$reports/report.json" >> "$GITHUB_OUTPUT"
          fi
          return "$code"
        }

        # The report quotes the pull request's output, in which the runner must obey nothing.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        status=0
        if [[ -n $TRUEPASS_SKILLS ]]; then check_skills 2>&1 || status=$?; else verify 2>&1 || status=$?; fi
        printf '\n::%s::\n' "$pause"

        verdict=$(sed -n 's/^verdict=\([a-z_]*\)$/\1/p' "$GITHUB_OUTPUT" | tail -n 1)
        [[ -z $verdict ]] || printf 'report=%s\njunit=%s\n' "$reports/report.json" "$reports/junit.xml" >> "$GITHUB_OUTPUT"
        if ((status)); then
          echo "::error title=truepass::${verdict:-No verdict}. See the job's summary and log."
        elif [[ $verdict != pass ]]; then
          echo "::warning title=truepass::$verdict, which fail-on lets through. See the job's summary."
        fi
        exit "$status"
