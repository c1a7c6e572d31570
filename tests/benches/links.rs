//! What a gateway costs a zone as its viewers grow in number. The same runners come through one
//! gateway throughout, and ever more viewers, who stand among them, through a second.

use std::time::Duration;

use throng::client::{Client, Event, Lobby, Login, NewCharacter};
use throng_loadtest::engine;
use throng_tests::{
    deployment::{Deployment, metric, plan},
    scenario,
};
use tokio::{sync::oneshot, task::JoinSet, time::sleep};

use crate::{REAL, cpu::usage};

const RUNNERS: usize = 200;
const VIEWERS: [usize; 5] = [0, 1, 10, 100, 1000];
const SECONDS: u64 = 15;

pub(crate) async fn run() {
    throng_platform::process::make_room_for(1500).expect("there is room");
    let mut deployment = REAL.deploy().await;
    deployment.add_gateway().await;
    let (begin, begun) = oneshot::channel();
    let (crowd, plan) = (scenario("crowd"), plan(RUNNERS, 600));
    tokio::select! {
        ended = engine::run(&*crowd, &plan, deployment.target(), || _ = begin.send(())) => panic!("{ended:?}"),
        () = async { begun.await.expect("the runners get in"); measure(&deployment).await } => {}
    }
}

async fn measure(deployment: &Deployment) {
    println!(
        "| Viewers on the second gateway | Zone to both gateways, kB/s | Zone, ms of CPU a second | Second gateway to its viewers, kB/s |\n|--:|--:|--:|--:|"
    );
    let (zone, gateway, mut watching) =
        (&deployment.zones[0], &deployment.gateways[1], JoinSet::new());
    let read = async || {
        [
            metric(zone, "throng_link_sent_bytes_total").await / 1000.0,
            usage(&zone.child).0.as_millis() as f64,
            metric(gateway, "throng_sent_bytes_total").await / 1000.0,
        ]
    };
    for viewers in VIEWERS {
        for index in watching.len()..viewers {
            let name = format!("Viewer {index}");
            let login = Login::new(
                &format!("ws://{}", gateway.addresses.listen),
                &deployment.token(&name, false),
            );
            let mut lobby = Lobby::connect(login).await.expect("it gets in");
            let character =
                lobby.create(NewCharacter::named(&name)).await.expect("the name is free").id;
            watching.spawn(watch(lobby.enter(character).blind()));
        }
        sleep(Duration::from_secs(4)).await;
        let before = read().await;
        sleep(Duration::from_secs(SECONDS)).await;
        let after = read().await;
        let [link, cpu, sent] =
            std::array::from_fn(|index| (after[index] - before[index]) / SECONDS as f64);
        assert!(watching.try_join_next().is_none(), "a viewer was disconnected");
        println!("| {viewers} | {link:.1} | {cpu:.1} | {sent:.0} |");
    }
}

async fn watch(mut client: Client) {
    while !client.poll().iter().any(|event| matches!(event, Event::Disconnected(_))) {
        sleep(Duration::from_millis(200)).await;
    }
}
