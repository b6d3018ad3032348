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

echo "1. A sound environment. The first run also compiles the learners."
show 0 rlvet check CartPole-v1

printf '\n2. A small environment with two faults, and the proof of one.\n'
show 1 rlvet check examples/thermostat.py:Thermostat --only contract,semantics
show 1 rlvet replay "$(ls -t .rlvet/thermostat.py-Thermostat/observation-*.json | head -n 1)"

printf '\n3. A reward for a model car that was published as impossible to game.\n'
track="rlvet check rlvet/DonkeyTrack-v0 --goal laps --only hacks --time 180"
show 1 $track --kwarg reward=speed
hack=$(ls -t .rlvet/DonkeyTrack-v0/reward-hack-*.json | head -n 1)
show 1 rlvet replay "$hack" --gif .rlvet/hack.gif

printf '\n4. The same search, with a reward for signed progress.\n'
show 0 $track --kwarg reward=progress

printf '\ndocs/donkey-track.md tells the whole story.\n'
