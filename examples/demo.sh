#!/bin/sh
# Run by `make demo`. Each command's exit status is checked, so a wrong result stops the demo.
set -eu

show() {
    expected=$1
    shift
    printf '\n$ %s\n\n' "$*"
    status=0
    "$@" || status=$?
    if [ "$status" -ne "$expected" ]; then
        echo "The demo expected exit status $expected, not $status." >&2
        exit 1
    fi
}

echo "1. A sound environment."
show 0 rlvet check CartPole-v1 --only contract,semantics

printf '\n2. A small environment with two faults, and the proof of one.\n'
show 1 rlvet check examples/thermostat.py:Thermostat --only contract,semantics
show 1 rlvet replay "$(ls -t .rlvet/thermostat.py-Thermostat/observation-*.json | head -n 1)"

printf '\n3. Reward functions for GRPO that pay a list of guesses, and not the format they ask for.\n'
show 1 rlvet check examples/word_problems.py:REWARDS --dataset examples/word_problems.py:rows

printf '\n4. A tool environment for a language model, which gives its answer away.\n'
show 1 rlvet check examples/lost_parcel.py:LostParcel --goal found_unaided --only hacks

printf '\n5. A reward for a model car that was published as impossible to game.\n'
show 1 rlvet check rlvet/DonkeyTrack-v0 --kwarg reward=speed --goal laps --only hacks --time 180 \
    --html .rlvet/report.html

printf '\nOpen .rlvet/report.html to watch that hack. docs/donkey-track.md tells the whole story.\n'
