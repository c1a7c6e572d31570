# shellcheck shell=bash disable=SC2154
# The drill's bots: running them in a pod, and judging their report.

failures=0 report=''
# From all bots being in to the first change. It must cover the bots' own start and their clearing up at the end.
MARGIN_SECONDS=25

start_bots() {
    k create --filename - >/dev/null <<END
apiVersion: v1
kind: Pod
metadata:
  name: $1
spec:
  restartPolicy: Never
  activeDeadlineSeconds: $(($2 + 400))
  enableServiceLinks: false
  securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: bots
      image: $image
      args: [loadtest, economy, --players, "$players", --seconds, "$2", --logins-at-once, "8",
        --gateway, "https://gateway:443", --json]
      env:
        - {name: SSL_CERT_FILE, value: /trust/tls.crt}
        - {name: THRONG_TOKEN_SECRET, valueFrom: {secretKeyRef: {name: throng, key: token-secret}}}
      resources: {requests: {cpu: 300m, memory: 256Mi}}
      securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: trust, mountPath: /trust}]
  volumes:
    - {name: trust, secret: {secretName: throng-tls, items: [{key: tls.crt, path: tls.crt}]}}
END
}

has_ended() {
    [[ $(k get pod "$1" --output 'jsonpath={.status.phase}') =~ Succeeded|Failed ]]
}

# Some bot is nearly always between zones, so each need only be seen, connected, in one of three looks.
all_playing() {
    if has_ended "$bots"; then
        k logs "$bots"
        fail "the bots ended before the changes did. If the cluster is slow, raise --seconds."
    fi
    { gm who && gm who && gm who; } |
        jq -se --argjson count "$players" '[.[].players[] | select(.connected).name] | unique | length == $count' >/dev/null
}

# expect WHAT JQ-CONDITION, of the latest report
expect() {
    if jq -e "$2" <<<"$report" >/dev/null; then
        say "pass  $1"
    else
        say "FAIL  $1: $report"
        failures=$((failures + 1))
    fi
}

# play_during FUNCTION POD SECONDS
play_during() {
    local bots=$2 length=$3 created=$SECONDS first last ended
    say "Starting $players bots for $length s"
    start_bots "$bots" "$length"
    await 180 "the bots to log in" all_playing
    sleep $MARGIN_SECONDS
    first=$SECONDS
    "$1"
    last=$SECONDS
    await $((length + 180)) "the bots to finish" has_ended "$bots"
    ended=$SECONDS

    k logs "$bots" >"$work/logs/$bots.log"
    report=$(grep '^{' "$work/logs/$bots.log") || fail "the bots gave no report: $(cat "$work/logs/$bots.log")"
    jq -c '{players, disconnects, reconnections, longest_gap_ms, views_checked, ghosts, missing, counts, refusals}' <<<"$report"
    # The measured time began after the pod was made and the bots were in, and was over before the pod ended.
    # So it surely covers the time between these bounds, which need only this machine's clock.
    local from=$((ended - length + 1)) to=$((created + $(jq '.login_seconds | floor' <<<"$report") + length - 1))
    expect "the changes ($first to $last s) fell inside the measured time (at least $from to $to s)" "$from <= $first and $last <= $to"
    expect "no item or coin was lost or duplicated ($(jq -r '.checks[] | select(.name == "totals unchanged").detail' <<<"$report"))" \
        'any(.checks[]; .name == "totals unchanged" and .passed)'
    expect "the bots traded, banked, mailed and bought" '.counts | all(.trades, .deposits, .withdrawals, .letters, .purchases; . > 0)'
    expect "all $players bots stayed to the end" ".players == $players and .disconnects == 0"
    expect "the bots' own checks passed" 'all(.checks[]; .passed or .speed)'
}
