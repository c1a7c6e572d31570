//! The gateway's processor time for each frame, beside the floor: a server that does nothing but
//! write frames of the same size to as many plain TCP sockets, and read as much input.

use std::{process::Stdio, sync::Arc, time::Duration};

use throng_loadtest::engine::{self, Plan, Target};
use throng_tests::{
    deployment::{Layout, issue_certificate, metric, plan},
    scenario,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::{Mutex, oneshot},
    task::JoinSet,
    time::{Instant, interval, interval_at, sleep},
};

use crate::{REAL, course, cpu::usage, median};

pub(crate) const SERVER: &str = "floor-server";
const CLIENTS: usize = 1000;
const SECONDS: u64 = 12;
const TICK: Duration = Duration::from_millis(50);
/// A move with an acknowledgement.
const INPUT_BYTES: usize = 45;

const WAYS: [Way; 4] = [
    Way { name: "WebSocket", websocket: true, tls: false },
    Way { name: "gRPC", websocket: false, tls: false },
    Way { name: "WebSocket with TLS", websocket: true, tls: true },
    Way { name: "gRPC with TLS", websocket: false, tls: true },
];

#[derive(Clone, Copy)]
struct Way {
    name: &'static str,
    websocket: bool,
    tls: bool,
}

struct Load {
    frame_bytes: usize,
    inputs_per_second: f64,
}

pub(crate) async fn run(rounds: u64) {
    throng_platform::process::make_room_for(CLIENTS).expect("there is room");
    let mut ratios = WAYS.map(|_| Vec::new());
    for _ in 0..rounds {
        let (first, load) = gateway(WAYS[0]).await;
        let floor = floor(&load).await;
        print!(
            "frames of {} bytes, {:.1} inputs a second; µs a frame: floor {floor:.1}",
            load.frame_bytes, load.inputs_per_second
        );
        for (index, way) in WAYS.into_iter().enumerate() {
            let micros = if index == 0 { first } else { gateway(way).await.0 };
            print!(", {} {micros:.1} ({:.2})", way.name, micros / floor);
            ratios[index].push(micros / floor);
        }
        println!();
    }
    for (way, ratios) in WAYS.iter().zip(ratios) {
        println!("{}: a median of {:.2} times the floor", way.name, median(ratios));
    }
}

async fn gateway(Way { websocket, tls, .. }: Way) -> (f64, Load) {
    let folder = tempfile::tempdir().expect("a folder");
    let (certificate, [cert, key]) = issue_certificate(folder.path());
    let with_tls = [REAL.settings, &[("TLS_CERT", &cert), ("TLS_KEY", &key)]].concat();
    let deployment = if tls { Layout { settings: &with_tls, ..REAL } } else { REAL }.deploy().await;
    let target = Target::Remote {
        url: format!("{}://{}", if tls { "https" } else { "http" }, deployment.gateway_address),
        token_secret: Some(deployment.token_secret.clone()),
    };
    let plan =
        Plan { websocket, trusted: Some(certificate), course: course(), ..plan(CLIENTS, SECONDS) };
    let (gateway, (begin, begun)) = (&deployment.gateways[0], oneshot::channel());
    let read = async || {
        let all = gateway.scraper().read().await.expect("it answers");
        let [frames, bytes, inputs] = ["frames", "sent_bytes", "received_messages"]
            .map(|name| all[&format!("throng_{name}_total")]);
        [usage(&gateway.child).0.as_micros() as f64, frames, bytes, inputs]
    };
    let measure = async {
        begun.await.expect("the bots get in");
        let before = read().await;
        sleep(Duration::from_secs(SECONDS)).await;
        let after = read().await;
        let per_write = metric(gateway, "throng_ticks_per_write{zone=\"proving-ground\"}").await;
        assert_eq!(per_write, 1.0, "the gateway was overloaded");
        std::array::from_fn::<_, 4, _>(|index| after[index] - before[index])
    };
    let crowd = scenario("human");
    let playing = engine::run(&*crowd, &plan, target, || _ = begin.send(()));
    let (report, [micros, frames, bytes, inputs]) = tokio::join!(playing, measure);
    assert!(report.expect("it runs").is_correct());
    let inputs_per_second = inputs / CLIENTS as f64 / SECONDS as f64;
    (micros / frames, Load { frame_bytes: (bytes / frames) as usize, inputs_per_second })
}

async fn floor(load: &Load) -> f64 {
    let mut server = tokio::process::Command::new(std::env::current_exe().expect("it has a path"))
        .args([SERVER, &load.frame_bytes.to_string()])
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("it starts");
    let mut output = BufReader::new(server.stdout.take().expect("it is piped")).lines();
    let address = output.next_line().await.expect("it prints").expect("its address");
    let (mut clients, received) =
        (JoinSet::new(), Arc::new(std::sync::atomic::AtomicUsize::new(0)));
    let (start, chance) = (Instant::now(), load.inputs_per_second * TICK.as_secs_f64());
    for index in 0..CLIENTS as u32 {
        let socket = TcpStream::connect(&address).await.expect("it listens");
        socket.set_nodelay(true).expect("it is TCP");
        let ((mut reader, mut writer), received) = (socket.into_split(), received.clone());
        clients.spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(bytes @ 1..) = reader.read(&mut buffer).await {
                received.fetch_add(bytes, std::sync::atomic::Ordering::Relaxed);
            }
        });
        // As the bots do, each looks once a tick whether it has something to send, at one of ten moments.
        clients.spawn(async move {
            let mut frames = interval_at(start + TICK / 10 * (index % 10), TICK);
            loop {
                frames.tick().await;
                if fastrand::f64() < chance {
                    writer.write_all(&[1; INPUT_BYTES]).await.expect("it is open");
                }
            }
        });
    }
    sleep(Duration::from_secs(2)).await;
    let read = || (usage(&server).0, received.load(std::sync::atomic::Ordering::Relaxed));
    let before = read();
    sleep(Duration::from_secs(SECONDS)).await;
    let after = read();
    clients.shutdown().await;
    (after.0 - before.0).as_micros() as f64 / ((after.1 - before.1) / load.frame_bytes) as f64
}

/// One loop writes to every socket in turn, with no queue and no task to wake. It ends by itself.
pub(crate) async fn serve(frame_bytes: usize) {
    throng_platform::process::make_room_for(CLIENTS).expect("there is room");
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
    println!("{}", listener.local_addr().expect("it is bound"));
    let writers = Arc::new(Mutex::new(Vec::new()));
    let accepted = writers.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            socket.set_nodelay(true).expect("it is TCP");
            let (mut reader, writer) = socket.into_split();
            accepted.lock().await.push(writer);
            tokio::spawn(async move { while let Ok(1..) = reader.read(&mut [0; 512]).await {} });
        }
    });
    let (frame, mut ticks) = (vec![1; frame_bytes], interval(TICK));
    for _ in 0..20 * (SECONDS + 30) {
        ticks.tick().await;
        writers.lock().await.iter().for_each(|writer| _ = writer.try_write(&frame));
    }
}
