# shellcheck shell=bash disable=SC2154
# The drill's cluster: deploying it, changing it and removing it.

deployed=false force_deleted='' gm_token='' gm_pod=deployment/gateway parcel_secret=''

deploy() {
    local random=(openssl rand -hex 24) service
    k create namespace "$namespace" >/dev/null
    deployed=true
    say "Deploying to $namespace in context $context, Kubernetes $(k version --output json | jq -r .serverVersion.gitVersion)"
    k label namespace "$namespace" pod-security.kubernetes.io/enforce=restricted >/dev/null
    openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=gateway -addext subjectAltName=DNS:gateway \
        -addext basicConstraints=critical,CA:FALSE -keyout "$work/tls.key" -out "$work/tls.crt" 2>/dev/null
    parcel_secret=$("${random[@]}")
    {
        k create secret tls throng-tls --cert "$work/tls.crt" --key "$work/tls.key"
        k create secret generic throng --from-literal={cluster,token,metrics}-secret="$("${random[@]}")" \
            --from-literal=parcel-secret="$parcel_secret"
        k create secret generic throng-databases --from-literal={postgres,redis}-password="$("${random[@]}")"
    } >/dev/null
    rm "$work/tls.key"

    # Only the namespace and the images differ, the gateway's Service is not opened to the world, and the
    # bots may export the records to count items.
    cp -R "$here/../../k8s" "$work"
    jq -n --arg namespace "$namespace" '{
        namespace: $namespace,
        resources: ["k8s/overlays/bundled"],
        images: [$ARGS.positional[] | capture("^(?<name>[^=]+)=(?<newName>.+?)(:(?<newTag>[^:/@]+))?(@(?<digest>.+))?$")
            | .newTag //= "latest" | del(.digest | nulls)],
        patches: [{target: {kind: "Service", name: "gateway"},
            patch: [{op: "replace", path: "/spec/type", value: "ClusterIP"}] | tojson},
            {patch: {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "gateway"}, spec: {template: {spec: {
                containers: [{name: "throng", env: [{name: "THRONG_PUBLIC_EXPORT", value: "true"}]}]}}}} | tojson}]
    }' --args "${images[@]}" >"$work/kustomization.yaml"
    k apply --server-side --kustomize "$work" >/dev/null
    mkdir "$work/logs"
    kubectl --context "$context" --namespace "$namespace" get pods --watch --output json >"$work/logs/pods.json" &

    for service in gateway zone persistence; do pin $service 1; done
    for service in persistence zone gateway; do await 400 "one ready $service pod" settled $service 1; done
    k rollout status deployment/jaeger --timeout 120s >/dev/null
    gm_token=$(k exec deployment/gateway --container throng -- throng token drill --gm --lifetime 12h)
    follow_logs
    k get pods
}

# The autoscalers own the replica counts, and would undo a `kubectl scale`.
pin() {
    k patch hpa "$1" --patch "{\"spec\": {\"minReplicas\": $2, \"maxReplicas\": $2}}" >/dev/null
}

pods_of() {
    k get pods --selector "app.kubernetes.io/component=$1" --output json
}

# Exactly that many pods, all ready, and none still stopping.
settled() {
    pods_of "$1" | jq -e --argjson count "$2" '.items | length == $count and all(
        .metadata.deletionTimestamp == null and any(.status.conditions[]?; .type == "Ready" and .status == "True"))' >/dev/null
}

follow_logs() {
    local run
    for run in $(k get pods --selector app.kubernetes.io/name=throng --output json |
        jq -r '.items[] | "\(.metadata.name).\(.status.containerStatuses[]? | select(.state.running).restartCount)"'); do
        [[ ! -e $work/logs/$run.log ]] || continue
        kubectl --context "$context" --namespace "$namespace" logs "${run%.*}" --container throng --follow &>"$work/logs/$run.log" &
    done
}

# Asks the cluster as a game master.
gm() {
    k exec "$gm_pod" --container throng -- throng gm --token "$gm_token" --json "$@"
}

# step WHAT SERVICE REPLICAS: waits until a change is over and every bot is playing again.
step() {
    await 180 "$3 ready $2 pods" settled "$2" "$3"
    follow_logs
    if [[ $2 == zone ]]; then await 60 "each zone replica to run a zone" zones_are_spread "$3"; fi
    await 60 "all bots to be playing" all_playing
    say "$1: $3 ready, and all $players bots are playing"
}

zones_are_spread() {
    gm replicas | jq -e --argjson count "$1" '[.zones[].replica] | unique | length == $count' >/dev/null
}

scale() {
    pin "$1" "$2"
    step "Scaled $1 to $2" "$1" "$2"
}

# A rolling update, whose change lets `send_sigkill` reach the service. Until then that is process 1, as in the manifests.
start_restart() {
    k patch "deployment/$1" --patch '{"spec": {"template": {"spec": {"shareProcessNamespace": true}}}}' >/dev/null
}

# finish_restart SERVICE REPLICAS
finish_restart() {
    k rollout status "deployment/$1" --timeout 180s >/dev/null
    step "Restarted $1" "$1" "$2"
    pods_of "$1" | jq -e 'all(.items[]; .spec.shareProcessNamespace)' >/dev/null || fail "a $1 pod outlived the restart"
}

restart() {
    local count
    count=$(pods_of "$1" | jq '.items | length')
    start_restart "$1"
    finish_restart "$1" "$count"
}

# For a service with one replica, so that nothing can take over until its replacement is up.
force_delete() {
    force_deleted=$(pods_of "$1" | jq -r '.items[0].metadata.name')
    k delete pod "$force_deleted" --force --grace-period 0 &>/dev/null
    step "Force-deleted $force_deleted" "$1" 1
}

# By every state that the watch saw. It must have seen at least the twelve pods that the steps stop.
expect_clean_exits() {
    report=$(jq -sc --arg spared "$force_deleted" --argjson killed "$killed" '[.[] | select(.metadata.labels["app.kubernetes.io/name"] == "throng")
        | .metadata.name as $pod | select($pod != $spared) | .status.containerStatuses[]?
        | (.state, .lastState).terminated | select(.startedAt != null)
        | {$pod, exitCode, killed: (.containerID | IN($killed[]))}] | unique' "$work/logs/pods.json")
    expect "each of the $(jq 'map(select(.killed | not)) | length' <<<"$report") services that stopped exited with status 0" \
        'map(select(.killed | not)) | length >= 12 and all(.exitCode == 0)'
    expect "the three that were killed died of SIGKILL" 'map(select(.killed).exitCode) == [137, 137, 137]'
}

clean_up() {
    local status=$? follower
    trap - EXIT
    set +e
    exec 2>&3
    for follower in $(jobs -pr); do kill "$follower"; done
    if ((status != 0)) && $deployed; then
        k get pods >&2
        k get events --field-selector type=Warning,involvedObject.kind=Pod | tail -n 20 >&2
        say "The pods' logs are in $work/logs" >&2
    else
        rm -rf "$work"
    fi
    if $deployed && ! $keep; then kubectl --context "$context" delete namespace "$namespace" --timeout 180s || status=1; fi
    exit $status
}
