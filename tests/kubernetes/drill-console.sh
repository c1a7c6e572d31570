# shellcheck shell=bash disable=SC2154
# The drill's killed pods, and what game masters and a web shop must see and be able to do afterwards.

# The ids of the containers that were killed, as a JSON array.
killed='[]' console='' forwarder=''

# Sets $console to the admin port of a gateway pod, and sends `gm` there too.
open_console() {
    gm_pod=$1
    kubectl --context "$context" --namespace "$namespace" port-forward "$gm_pod" :7701 &>"$work/forward.log" &
    forwarder=$!
    await 30 "a port of $gm_pod" grep -q 'from 127.0.0.1:' "$work/forward.log"
    console=http://$(grep -om1 '127.0.0.1:[0-9]*' "$work/forward.log")
}

close_console() {
    kill "$forwarder"
    wait "$forwarder" || true
    rm "$work/forward.log"
    gm_pod=deployment/gateway
}

# api TOKEN PATH [JSON]
api() {
    curl --silent --show-error --fail --noproxy '*' --max-time 20 --header "Authorization: Bearer $1" \
        ${3:+--header 'Content-Type: application/json' --data "$3"} "$console/api/$2"
}

status() {
    api "$gm_token" status
}

# both_show JQ-CONDITION, of the console's status and of `throng gm replicas`
both_show() {
    status | jq -e "$1" >/dev/null && gm replicas | jq -e "$1" >/dev/null
}

# The service's ready replica with the most zones or connections.
busiest() {
    status | jq -ec --arg service "$1" '[.replicas[] | select(.service == $service and .state == "ready")]
        | max_by(.figures.zones // .figures.connections)'
}

# Deleting a pod sends SIGTERM, even by force. SIGKILL has to come from a container beside the service,
# which sees that only once `restart` has had the pod share its process ids.
send_sigkill() {
    local image_with_shell
    image_with_shell=$(k get statefulset redis --output 'jsonpath={.spec.template.spec.containers[0].image}')
    killed=$(k get pod "$1" --output json | jq -c --argjson killed "$killed" '$killed + [.status.containerStatuses[0].containerID]')
    # shellcheck disable=SC2016
    k debug "$1" --quiet --profile restricted --image "$image_with_shell" -- sh -c '
        for process in /proc/[0-9]*; do
            if [ "$(tr "\0" " " <"$process/cmdline")" = "throng $0 " ]; then exec sh -c "kill -KILL ${process#/proc/}"; fi
        done
        exit 1' "$2"
}

# kill_one SERVICE REPLICAS
kill_one() {
    local service=$1 count=$2 victim pod id zones
    open_console "$(pods_of gateway | jq -r '"pod/" + .items[0].metadata.name')"
    victim=$(busiest "$service")
    pod=$(jq -r .host <<<"$victim") id=$(jq .id <<<"$victim")
    zones=$(status | jq -c "[.zones[] | select(.replica == $id).name]")
    if [[ pod/$pod == "$gm_pod" ]]; then
        close_console
        open_console "$(pods_of gateway | jq -r '"pod/" + .items[1].metadata.name')"
    fi

    send_sigkill "$pod" "$service"
    await 60 "the console to show $pod as dead" both_show "any(.replicas[]; .id == $id and .state == \"dead\")"
    await 60 "the console to show $zones running, and no zone nowhere" both_show \
        ".zones_nowhere == [] and $zones - [.zones[] | select(.replica != $id).name] == []"
    await 30 "an announcement to be made" announce "$pod died"
    await 120 "the console to show $count ready $service replicas" both_show \
        "[.replicas[] | select(.service == \"$service\" and .state == \"ready\")] | length == $count"
    expect_parcels_to_arrive "$pod"
    close_console
    step "Killed $pod. It is listed as dead, all zones run, commands work and parcels arrive" "$service" "$count"
}

announce() {
    api "$gm_token" command "{\"command\": \"announce $1\"}" | jq -e '.done' >/dev/null
}

# A shop's parcel, which is empty so that the totals hold, and every one that is on its way. Those for a
# shard that ran nowhere would stay.
expect_parcels_to_arrive() {
    local order id on_their_way
    order=$(gm who | jq -c --arg key "$1" '{idempotency_key: $key, to: .players[0].name, data: "CgA="}')
    await 30 "the shop's parcel to be sent" api "$parcel_secret" parcels "$order" >"$work/parcel.json"
    id=$(jq -e .parcel "$work/parcel.json")
    api "$parcel_secret" parcels "$order" | jq -e ".repeated and .parcel == $id" >/dev/null ||
        fail "the shop's repeated order was not known"
    on_their_way=$(gm parcels | jq -c "[$id, (.parcels[] | select(.state == \"new\").id)]")
    await 60 "the parcels $on_their_way to be offered" have_been_offered "$on_their_way"
}

have_been_offered() {
    gm parcels | jq -e --argjson ids "$1" '$ids - [.parcels[] | select(.state != "waiting").id] == $ids' >/dev/null
}
