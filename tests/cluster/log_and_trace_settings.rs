//! The `log` setting and OpenTelemetry's variables, as a process takes them.

use std::process::Stdio;

use throng::client::{Lobby, Login};
use throng_platform::process::Announcement;
use throng_tests::servers::free_address;
use tokio::io::{AsyncBufReadExt, BufReader};
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use throng_tests::deployment::issue_certificate;

use crate::{
    support::PROGRAM,
    telemetry::{collect, collect_with},
};

/// Runs a gateway for one refusal, which is a span and a line at `info`. Returns its log, as an
/// error if it did not start.
async fn run_gateway(variables: &[(&str, &str)]) -> Result<String, String> {
    let secrets = ["THRONG_CLUSTER_SECRET", "THRONG_TOKEN_SECRET", "THRONG_METRICS_SECRET"];
    let mut gateway = tokio::process::Command::new(PROGRAM)
        .args(["gateway", "--stop-with-stdin", "--listen=127.0.0.1:0", "--admin=127.0.0.1:0"])
        .arg(format!("--persistence={}", free_address()))
        .env_clear()
        .envs(secrets.map(|name| (name, name.repeat(2))))
        .env("OTEL_BSP_SCHEDULE_DELAY", "10")
        .envs(variables.iter().copied())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let line = BufReader::new(gateway.stdout.take().unwrap()).lines().next_line().await.unwrap();
    if let Some(line) = &line {
        let Announcement { listen, .. } = serde_json::from_str(line).unwrap();
        let login = Login::new(&format!("ws://{listen}"), "no token");
        let refusal = Lobby::connect(login).await.err().unwrap();
        assert!(u128::from_str_radix(&refusal.trace_id, 16).unwrap() > 0, "{variables:?}");
    }
    let log = String::from_utf8(gateway.wait_with_output().await.unwrap().stderr).unwrap();
    if line.is_some() { Ok(log) } else { Err(log) }
}

#[tokio::test]
async fn usual_level_words_are_understood_and_a_typo_silences_no_warning() {
    for (filter, warns, informs) in [
        ("warning", true, false),
        (" Warning , sqlx = ERROR ", true, false),
        ("off,throng=WARNING", true, false),
        ("information", true, true),
        ("fatal", false, false),
        ("wran", true, false),
        ("thrnog=debug", true, false),
        ("throng_platform", true, true),
        ("off", false, false),
    ] {
        let variables = [("THRONG_LOG", filter), ("OTEL_SDK_DISABLED", "cause a warning")];
        let log = run_gateway(&variables).await.unwrap();
        assert_eq!(log.contains("cause a warning"), warns, "{filter}: {log}");
        assert_eq!(log.contains("BAD_TOKEN"), informs, "{filter}: {log}");
        assert_eq!(log.contains("is no log level"), filter == "wran", "{filter}: {log}");
    }
    let complaint = run_gateway(&[("THRONG_LOG", "info,sqlx=wran")]).await.unwrap_err();
    assert!(complaint.contains("THRONG_LOG") && complaint.contains("warn, info"), "{complaint}");
}

#[tokio::test]
async fn export_can_be_switched_off_and_unknown_words_are_ignored_with_a_warning() {
    for (name, value, exports, warns) in [
        ("OTEL_SDK_DISABLED", "TRUE", false, false),
        ("OTEL_SDK_DISABLED", "false", true, false),
        ("OTEL_SDK_DISABLED", "1", true, true),
        ("OTEL_TRACES_EXPORTER", "None", false, false),
        ("OTEL_TRACES_EXPORTER", "otlp", true, false),
        ("OTEL_TRACES_EXPORTER", "zipkin", true, true),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", true, false),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf", true, true),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json", true, true),
    ] {
        let (collector, endpoint) = collect();
        let variables = [("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()), (name, value)];
        let log = run_gateway(&variables).await.unwrap();
        assert_eq!(collector.chains().contains("gateway: hello"), exports, "{name}={value}");
        assert_eq!(log.contains(name), warns, "{name}={value}: {log}");
    }
}

#[tokio::test]
async fn spans_go_over_tls_to_a_collector_that_is_trusted_and_to_no_other() {
    const ROOTS: &str = "SSL_CERT_FILE";
    const TRUSTED: &str = "OTEL_EXPORTER_OTLP_CERTIFICATE";
    const TRUSTED_FOR_TRACES: &str = "OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE";
    const INSECURE: &str = "OTEL_EXPORTER_OTLP_INSECURE";
    const CLIENT_CERT: &str = "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE";
    const CLIENT_KEY: &str = "OTEL_EXPORTER_OTLP_CLIENT_KEY";
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (server_pem, [cert, key]) = issue_certificate(folders[0].path());
    let (client_pem, [client_cert, client_key]) = issue_certificate(folders[1].path());
    let identity = Identity::from_pem(server_pem, std::fs::read(&key).unwrap());
    let tls = ServerTlsConfig::new().identity(identity);
    let mutual = tls.clone().client_ca_root(Certificate::from_pem(client_pem));
    let (cert, other) = (cert.as_str(), client_cert.as_str());
    let with_identity = vec![(TRUSTED, cert), (CLIENT_CERT, other), (CLIENT_KEY, &client_key)];
    for (server, scheme, mut variables, arrives) in [
        (Some(&tls), "https://", vec![(ROOTS, cert)], true),
        (Some(&tls), "https://", vec![(ROOTS, other)], false),
        (Some(&tls), "https://", vec![(TRUSTED, cert), (INSECURE, "true")], true),
        (Some(&tls), "https://", vec![(TRUSTED, other), (TRUSTED_FOR_TRACES, cert)], true),
        (Some(&tls), "", vec![(TRUSTED, cert)], true),
        (None, "", vec![(INSECURE, "true")], true),
        (None, "", vec![(TRUSTED, cert)], false),
        (Some(&mutual), "https://", with_identity, true),
        (Some(&mutual), "https://", vec![(TRUSTED, cert)], false),
    ] {
        let server = match server {
            Some(tls) => Server::builder().tls_config(tls.clone()).unwrap(),
            None => Server::builder(),
        };
        let (collector, address) = collect_with(server);
        let endpoint = format!("{scheme}{address}");
        variables.push(("OTEL_EXPORTER_OTLP_ENDPOINT", &endpoint));
        run_gateway(&variables).await.unwrap();
        assert_eq!(collector.chains().contains("gateway: hello"), arrives, "{variables:?}");
    }

    let endpoint = format!("https://{}", free_address());
    for (name, file) in [(TRUSTED, "missing.pem"), (TRUSTED, &key), (CLIENT_KEY, &client_key)] {
        let variables = [("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()), (name, file)];
        let complaint = run_gateway(&variables).await.unwrap_err();
        assert!(complaint.contains(name), "{complaint}");
    }
}
