//! The files in `k8s/` and `deploy/` name only what exists, and give each service what it needs.

use std::{collections::BTreeMap, process::Command};

use serde_json::{Value, json};

use crate::support::EMBEDDED;

const KUSTOMIZATIONS: [&str; 3] = ["k8s/base", "k8s/overlays/bundled", "k8s/overlays/managed"];
const SERVICES: [(&str, u16); 3] = [("gateway", 7700), ("zone", 7710), ("persistence", 7720)];
const MADE_UP: &str = "made-up-0123456789abcdef0123456789abcdef";
const ALERTS: &str = include_str!("../../deploy/prometheus/alerts.yml");
const OPERATIONS: &str = include_str!("../../docs/operations.md");

/// A run of the `throng` binary that a manifest asks for.
struct Launch {
    origin: String,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
}

fn render(path: &str) -> Vec<Value> {
    let secrets = ["CLUSTER", "TOKEN", "METRICS"].map(|name| format!("{name}_SECRET"));
    let passwords = ["POSTGRES", "REDIS", "GRAFANA"].map(|name| format!("{name}_PASSWORD"));
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/kubernetes/render"))
        .arg(path)
        .envs(secrets.iter().chain(&passwords).map(|name| (name, MADE_UP)))
        .output()
        .unwrap();
    assert!(output.status.success(), "{path}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

fn pairs(map: &Value) -> impl Iterator<Item = (String, String)> {
    map.as_object().unwrap().iter().map(|(name, value)| (name.clone(), text(value)))
}

fn pods(objects: &[Value]) -> impl Iterator<Item = &Value> {
    objects.iter().filter_map(|object| object.pointer("/spec/template/spec"))
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    each(&pod["initContainers"]).chain(each(&pod["containers"]))
}

/// As the kubelet would set them, with a made-up value for each Secret.
fn variables(container: &Value, objects: &[Value]) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for source in each(&container["envFrom"]) {
        let name = &source["configMapRef"]["name"];
        let map = objects.iter().find(|object| object["metadata"]["name"] == *name).unwrap();
        variables.extend(pairs(&map["data"]));
    }
    for entry in each(&container["env"]) {
        let (name, from) = (text(&entry["name"]), &entry["valueFrom"]);
        let value = match from["secretKeyRef"]["key"].as_str() {
            Some("database-url") => format!("postgres://throng:{MADE_UP}@postgres/throng"),
            Some("redis-url") => format!("rediss://:{MADE_UP}@redis"),
            Some(key) => {
                assert!(OPERATIONS.contains(&format!("`{key}`")), "the manual lacks {key}");
                MADE_UP.to_owned()
            }
            None if from["fieldRef"]["fieldPath"] == "status.podIP" => "10.0.0.1".to_owned(),
            None => variables.iter().fold(text(&entry["value"]), |value, (earlier, its_value)| {
                value.replace(&format!("$({earlier})"), its_value)
            }),
        };
        assert!(!value.contains("$("), "{name} uses a variable that is not set before it");
        variables.insert(name, value);
    }
    variables
}

fn launches() -> Vec<Launch> {
    let mut launches = Vec::new();
    for path in KUSTOMIZATIONS {
        let objects = render(path);
        let ours = |container: &&Value| text(&container["image"]).starts_with("throng:");
        launches.extend(pods(&objects).flat_map(containers).filter(ours).map(|container| Launch {
            origin: format!("{path}: {}", container["args"]),
            arguments: each(&container["args"]).map(text).collect(),
            variables: variables(container, &objects),
        }));
    }
    let compose = &render("deploy/compose.yaml")[0]["services"];
    launches.extend(SERVICES.map(|(name, _)| Launch {
        origin: format!("deploy/compose.yaml: {name}"),
        arguments: each(&compose[name]["command"]).map(text).collect(),
        variables: pairs(&compose[name]["environment"]).collect(),
    }));
    assert_eq!(launches.len(), KUSTOMIZATIONS.len() * 4 + 3);
    launches
}

#[test]
fn each_container_runs_a_real_command_with_settings_that_it_takes_and_no_written_secret() {
    let throng = throng::command_line();
    for Launch { origin, arguments, variables } in launches() {
        let line = std::iter::once("throng").chain(arguments.iter().map(String::as_str));
        if let Err(error) = throng.clone().try_get_matches_from(line) {
            panic!("{origin}: {error}");
        }
        let command = throng.find_subcommand(&arguments[0]).unwrap();
        for (name, value) in variables.iter().filter(|(name, _)| name.starts_with("THRONG_")) {
            assert!(
                command.get_arguments().any(|flag| flag.get_env() == Some(name.as_ref())),
                "{origin} takes no {name}"
            );
            let private = ["_SECRET", "_DATABASE", "_REDIS"].iter().any(|end| name.ends_with(end));
            assert!(!private || value.contains(MADE_UP), "{origin}: {name} is written out");
        }
    }
}

/// A service names every problem with its settings before it starts. Each is given one on purpose,
/// and must find no other.
#[test]
fn each_service_is_given_every_setting_that_it_requires() {
    let (folder, tls) = (
        tempfile::tempdir().unwrap(),
        rcgen::generate_simple_self_signed(["gateway".to_owned()]).unwrap(),
    );
    std::fs::write(folder.path().join("tls.crt"), tls.cert.pem()).unwrap();
    std::fs::write(folder.path().join("tls.key"), tls.signing_key.serialize_pem()).unwrap();
    for Launch { origin, arguments, variables } in launches() {
        let optional_but_needed: &[&str] = match &*arguments[0] {
            "gateway" => &["THRONG_PERSISTENCE", "THRONG_TLS_CERT"],
            "zone" => &["THRONG_PERSISTENCE", "THRONG_REDIS"],
            "persistence" => &["THRONG_REDIS"],
            _ => &["THRONG_DATABASE"],
        };
        for name in optional_but_needed {
            assert!(variables.contains_key(*name), "{origin} lacks {name}");
        }
        if arguments[0] == "migrate" {
            continue;
        }
        let local = |value: &String| value.replace("/etc/throng/tls/", "");
        let output = Command::new(EMBEDDED.program)
            .args(&arguments)
            .args(["--admin", "nowhere"])
            .current_dir(&folder)
            .env_clear()
            .envs(variables.iter().map(|(name, value)| (name, local(value))))
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let problems: Vec<_> = errors.lines().filter(|line| line.starts_with("  - ")).collect();
        assert!(matches!(problems[..], [only] if only.contains("--admin")), "{origin}: {errors}");
    }
}

#[test]
fn every_pod_is_hardened_and_bounded_and_no_secret_is_in_the_repository() {
    for path in KUSTOMIZATIONS {
        let objects = render(path);
        assert!(objects.iter().all(|object| object["kind"] != "Secret"), "{path}");
        assert!(pods(&objects).count() >= SERVICES.len(), "{path}");
        for pod in pods(&objects) {
            assert_eq!(pod["securityContext"]["runAsNonRoot"], true, "{path}: {pod}");
            assert_eq!(pod["securityContext"]["seccompProfile"]["type"], "RuntimeDefault", "{pod}");
            assert_eq!(pod["automountServiceAccountToken"], false, "{path}: {pod}");
            assert_eq!(pod["enableServiceLinks"], false, "{path}: {pod}");
            for container in containers(pod) {
                let hardened = json!({
                    "readOnlyRootFilesystem": true,
                    "allowPrivilegeEscalation": false,
                    "capabilities": {"drop": ["ALL"]},
                });
                assert_eq!(container["securityContext"], hardened, "{path}: {container}");
                for bound in ["/requests/cpu", "/requests/memory", "/limits/cpu", "/limits/memory"]
                {
                    assert!(container["resources"].pointer(bound).is_some(), "{path}: {container}");
                }
            }
        }
    }
}

#[tokio::test]
async fn probes_reach_paths_that_answer_and_a_stop_fits_its_grace_period() {
    let deployment = EMBEDDED.deploy().await;
    let running = [&deployment.gateways[0], &deployment.zones[0], &deployment.writers[0]];
    for path in KUSTOMIZATIONS {
        let objects = render(path);
        for ((name, port), service) in SERVICES.into_iter().zip(running) {
            let pod = pods(&objects).find(|pod| pod["containers"][0]["args"][0] == name).unwrap();
            let container = &pod["containers"][0];
            let ports: Vec<_> = each(&container["ports"]).collect();
            assert_eq!(ports[0]["containerPort"], port, "{path}: {name}");
            assert_eq!(*ports[1], json!({"name": "admin", "containerPort": port + 1}), "{path}");
            for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
                let get = &container[probe]["httpGet"];
                assert_eq!(get["port"], "admin", "{path}: {name}'s {probe}");
                let url = format!("http://{}{}", service.addresses.admin, text(&get["path"]));
                let answers = async || {
                    let request = ureq::get(&url).config().proxy(None).build();
                    tokio::task::spawn_blocking(|| request.call().ok().map(drop)).await.unwrap()
                };
                throng_tests::servers::eventually(&url, answers).await;
            }

            let variables = variables(container, &objects);
            let ms = |name: &str| variables.get(name).map(|ms| ms.parse::<u64>().unwrap());
            let stop_ms =
                if name == "zone" { ms("THRONG_STOP_DEADLINE_MS").unwrap() } else { 7000 };
            // Calls under way and the last spans take up to 3 s more.
            let needed_ms = ms("THRONG_DRAIN_MS").unwrap_or(0) + stop_ms + 3000;
            let grace_ms = pod["terminationGracePeriodSeconds"].as_u64().unwrap() * 1000;
            assert!(needed_ms < grace_ms, "{path}: {name} may need {needed_ms} ms to stop");
        }
    }
}

#[test]
fn the_image_runs_the_binary_as_the_pods_user_and_opens_the_services_ports() {
    let dockerfile = include_str!("../../deploy/Dockerfile");
    let given = |word: &str| dockerfile.lines().find_map(|line| line.strip_prefix(word)).unwrap();
    let line = ["ENTRYPOINT ", "CMD "].map(|word| serde_json::from_str(given(word)).unwrap());
    let line: Vec<String> = <[Vec<String>]>::concat(&line);
    assert_eq!(line[0], throng::command_line().get_name());
    assert_eq!(given("ARG BINARY="), line[0]);
    assert!(Command::new(EMBEDDED.program).args(&line[1..]).output().unwrap().status.success());
    let ports = SERVICES.map(|(_, port)| format!("{port} {}", port + 1));
    assert_eq!(given("EXPOSE "), ports.join(" "));
    for pod in pods(&render("k8s/base")) {
        let user = &pod["securityContext"];
        assert_eq!(given("USER "), format!("{}:{}", user["runAsUser"], user["runAsGroup"]));
    }
}

#[test]
fn alerts_and_the_dashboard_name_only_metrics_and_labels_that_exist() {
    let mut labels_of = BTreeMap::new();
    for row in include_str!("../../docs/settings.md").lines() {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        match cells[..] {
            [_, name, _, "histogram", label, ..] => labels_of
                .extend(["_bucket", "_sum", "_count"].map(|end| (format!("{name}{end}"), label))),
            [_, name, _, "gauge" | "counter", label, ..] => {
                labels_of.insert(name.to_owned(), label);
            }
            _ => {}
        }
    }
    let dashboard: Value =
        serde_json::from_str(include_str!("../../deploy/grafana/dashboard.json")).unwrap();
    let panels = each(&dashboard["panels"]).flat_map(|panel| each(&panel["targets"]));
    let queries: Vec<_> = panels
        .map(|target| text(&target["expr"]))
        .chain(ALERTS.lines().map(str::to_owned))
        .collect();
    assert!(queries.iter().filter(|query| query.contains("throng_")).count() > 30);
    for query in &queries {
        let grouping = query.split("by (").nth(1).and_then(|rest| rest.split(')').next());
        let words = query.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        for metric in words.filter(|word| word.starts_with("throng_")) {
            let own = labels_of.get(metric).unwrap_or_else(|| panic!("there is no {metric}"));
            for label in grouping.into_iter().flat_map(|labels| labels.split(", ")) {
                assert!([own, "le", "instance"].contains(&label), "{metric} has no {label}");
            }
        }
    }
}

#[test]
fn each_alert_has_a_test_and_a_section_in_the_manual() {
    let mut alerts: Vec<_> =
        ALERTS.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")).collect();
    let mut sections: Vec<_> = OPERATIONS
        .lines()
        .filter_map(|line| line.strip_prefix("### ").filter(|title| title.starts_with("Throng")))
        .collect();
    alerts.sort_unstable();
    sections.sort_unstable();
    assert!(!alerts.is_empty());
    assert_eq!(alerts, sections);
    for alert in alerts {
        let tests = include_str!("../../deploy/prometheus/alerts-test.yml");
        assert!(tests.contains(&format!("- alertname: {alert}\n")), "{alert}");
    }
}
