//! Health, metrics and traces, read as an operator's tools read them.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTraceServiceRequest, ExportTraceServiceResponse,
        trace_service_server::{TraceService, TraceServiceServer},
    },
    common::v1::any_value::Value,
    trace::v1::Span,
};
use throng_platform::rpc::PersistenceClient;
use throng_proto::v1::{QueuedSave, SaveBatch};
use throng_sample_game::messages::{Goods, bank_order};
use throng_tests::{deployment::Layout, servers::eventually};
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{
    parcels::{bank, until_banked},
    support::{REAL, give, join, metric},
};

/// An OTLP receiver. It keeps each span with the name of its service.
#[derive(Clone, Default)]
pub(crate) struct Collector(Arc<Mutex<Vec<(String, Span)>>>);

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        for batch in request.into_inner().resource_spans {
            let name = batch
                .resource
                .unwrap()
                .attributes
                .into_iter()
                .find(|attribute| attribute.key == "service.name");
            let Some(Value::StringValue(service)) = name.unwrap().value.unwrap().value else {
                panic!("no service name")
            };
            self.0.lock().unwrap().extend(
                batch
                    .scope_spans
                    .into_iter()
                    .flat_map(|scope| scope.spans)
                    .map(|span| (service.clone(), span)),
            );
        }
        Ok(Response::new(ExportTraceServiceResponse::default()))
    }
}

impl Collector {
    /// Each span's chain of parents, as "service: name > service: name".
    pub(crate) fn chains(&self) -> BTreeSet<String> {
        let spans = self.0.lock().unwrap();
        let parent = |(_, child): &&(String, Span)| {
            spans.iter().find(|(_, span)| {
                span.span_id == child.parent_span_id && span.trace_id == child.trace_id
            })
        };
        let chain = |last| {
            let names: Vec<_> = std::iter::successors(Some(last), parent)
                .map(|(service, span)| format!("{}: {}", &service[7..], span.name))
                .collect();
            names.into_iter().rev().collect::<Vec<_>>().join(" > ")
        };
        spans.iter().map(chain).collect()
    }
}

/// Returns it with its URL.
pub(crate) fn collect() -> (Collector, String) {
    let (collector, address) = collect_with(Server::builder());
    (collector, format!("http://{address}"))
}

pub(crate) fn collect_with(mut server: Server) -> (Collector, SocketAddr) {
    let collector = Collector::default();
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = incoming.local_addr().unwrap();
    let service = TraceServiceServer::new(collector.clone());
    tokio::spawn(server.add_service(service).serve_with_incoming(incoming));
    (collector, address)
}

#[tokio::test]
async fn with_sampling_off_a_slow_tick_and_a_profile_s_slowest_are_still_kept() {
    let (collector, endpoint) = collect();
    let settings = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()),
        ("OTEL_BSP_SCHEDULE_DELAY", "100"),
        ("OTEL_TRACES_SAMPLER", "always_off"),
        ("TEST_GAME", "fragile"),
    ];
    let deployment = Layout { settings: &settings, ..REAL }.deploy().await;
    deployment.settled().await;
    let mut ada = join(&deployment, "Ada").await;
    ada.client.act(b"dawdle".into()).unwrap();
    eventually("the slow tick", async || {
        collector.chains().contains("zone: slow tick").then_some(())
    })
    .await;
    assert_eq!(collector.chains().len(), 1, "{:?}", collector.chains());

    deployment.gm("profile tick start").await;
    eventually("a trace that the report names", async || {
        let named = deployment.gm("profile tick report").await["slowest"][0]["trace_id"]
            .as_str()?
            .to_owned();
        let named = u128::from_str_radix(&named, 16).unwrap().to_be_bytes();
        collector.0.lock().unwrap().iter().any(|(_, span)| span.trace_id == named).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_collector_that_is_not_there_holds_up_neither_play_nor_stopping() {
    let endpoint = format!("http://{}", throng_tests::servers::free_address());
    let settings =
        [("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()), ("OTEL_BSP_SCHEDULE_DELAY", "10")];
    let mut deployment = Layout { settings: &settings, ..crate::support::EMBEDDED }.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    give(&mut ada, &mut bob, 1).await;
    assert!(deployment.zones.remove(0).stop().await.unwrap().success());
}

#[tokio::test]
async fn a_login_a_trade_and_a_queued_save_are_each_one_trace_across_the_services() {
    let (collector, endpoint) = collect();
    let settings = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()),
        ("OTEL_BSP_SCHEDULE_DELAY", "100"),
        ("SAVE_PERIOD_MS", "200"),
    ];
    let deployment = Layout { settings: &settings, ..REAL }.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    give(&mut ada, &mut bob, 1).await;
    ada.teleport(9.0, 9.0).await;
    for expected in [
        "gateway: login > zone: join > zone: claim > persistence: claim records > persistence: SQL claim",
        "gateway: action > zone: rule > zone: commit > persistence: commit records > persistence: SQL audit",
        "gateway: action > zone: rule > zone: Redis XADD > persistence: write saves > persistence: SQL update records",
    ] {
        eventually(expected, async || collector.chains().contains(expected).then_some(())).await;
    }
}

#[tokio::test]
async fn a_withdrawal_is_one_trace_from_the_character_to_its_bank_and_back() {
    let (collector, endpoint) = collect();
    let settings =
        &[("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()), ("OTEL_BSP_SCHEDULE_DELAY", "100")];
    let deployment = Layout { settings, ..REAL }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let coins = Goods { coins: 5, items: Vec::new() };
    bank(&mut ada, bank_order::Kind::Deposit(coins.clone()));
    until_banked(&deployment, &mut ada, 5).await;
    bank(&mut ada, bank_order::Kind::Withdraw(coins));
    let three_commits = async || {
        let spans = collector.0.lock().unwrap();
        let commits = spans.iter().filter(|(_, span)| span.name == "commit");
        let counts = commits.fold(BTreeMap::new(), |mut counts, (_, span)| {
            *counts.entry(&span.parent_span_id).or_insert(0) += 1;
            counts
        });
        counts.values().any(|count| *count == 3).then_some(())
    };
    eventually("three commits under one rule", three_commits).await;
}

#[tokio::test]
async fn a_batch_s_span_has_one_cause_as_its_parent_and_links_to_128_more() {
    let (collector, endpoint) = collect();
    let settings =
        &[("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()), ("OTEL_BSP_SCHEDULE_DELAY", "100")];
    let deployment = Layout { settings, ..crate::support::EMBEDDED }.deploy().await;
    let traced = |number: u64| QueuedSave {
        traceparent: format!("00-{number:032x}-{number:016x}-01"),
        ..Default::default()
    };
    let (batch, persistence) =
        (SaveBatch { saves: (1..=130).map(traced).collect() }, deployment.persistence().await);
    persistence.call(Duration::from_secs(90), &batch, PersistenceClient::save).await.unwrap();
    let (_, span) = eventually("the span", async || {
        collector.0.lock().unwrap().iter().find(|(_, span)| span.name == "write saves").cloned()
    })
    .await;
    assert_eq!((span.parent_span_id, span.links.len()), (1_u64.to_be_bytes().into(), 128));
    assert_eq!(span.dropped_links_count, 0);
}

#[tokio::test]
async fn services_report_health_and_metrics_and_persistence_is_unready_without_its_database() {
    let mut deployment = REAL.deploy().await;
    let _ada = join(&deployment, "Ada").await;
    let status = async |admin, path: &str| {
        let url = format!("http://{admin}{path}");
        tokio::task::spawn_blocking(move || {
            ureq::get(url).config().proxy(None).build().call().is_ok()
        })
        .await
        .unwrap()
    };
    for service in [&deployment.gateways[0], &deployment.zones[0], &deployment.writers[0]]
        .map(|service| service.addresses)
    {
        let channel = tonic::transport::Endpoint::from_shared(format!("http://{}", service.listen))
            .unwrap()
            .connect_lazy();
        eventually("health", async || {
            let grpc = HealthClient::new(channel.clone())
                .check(HealthCheckRequest::default())
                .await
                .unwrap()
                .into_inner()
                .status();
            (grpc == ServingStatus::Serving
                && status(service.admin, "/readyz").await
                && status(service.admin, "/livez").await)
                .then_some(())
        })
        .await;
    }
    assert_eq!(metric(&deployment.gateways[0], "throng_connections").await, 1.0);
    assert_eq!(
        metric(&deployment.zones[0], "throng_zone_players{zone=\"proving-ground\"}").await,
        1.0
    );

    deployment.postgres.as_mut().unwrap().kill();
    let admin = deployment.writers[0].addresses.admin;
    eventually("unreadiness", async || (!status(admin, "/readyz").await).then_some(())).await;
    assert!(status(admin, "/livez").await);
}
