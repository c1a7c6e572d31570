//! Loopback proxies: one that makes a server answer late, and a load balancer.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::Instant,
};

/// Returns the proxy's address, and the milliseconds for which it holds back every byte from the
/// server, which begin at 0. It serves until the runtime ends.
pub async fn delay_answers(server: SocketAddr) -> (SocketAddr, Arc<AtomicU64>) {
    let delay_ms = Arc::<AtomicU64>::default();
    let shared = delay_ms.clone();
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
    let address = listener.local_addr().expect("it is bound");
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, server, shared.clone()));
        }
    });
    (address, delay_ms)
}

/// Gives connections to the servers in turn, until the runtime ends.
pub async fn balance(servers: Vec<SocketAddr>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
    let address = listener.local_addr().expect("it is bound");
    tokio::spawn(async move {
        for server in servers.into_iter().cycle() {
            let Ok((client, _)) = listener.accept().await else { return };
            tokio::spawn(relay(client, server, Arc::default()));
        }
    });
    address
}

async fn relay(
    mut client: TcpStream,
    server: SocketAddr,
    delay_ms: Arc<AtomicU64>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let (held, mut due) = mpsc::channel::<(Instant, Vec<u8>)>(1024);
    let hold = async move {
        let mut buffer = vec![0; 64 << 10];
        while let length @ 1.. = from_server.read(&mut buffer).await? {
            held.send((
                Instant::now() + Duration::from_millis(delay_ms.load(Relaxed)),
                buffer[..length].to_vec(),
            ))
            .await
            .ok();
        }
        Ok(())
    };
    let release = async {
        while let Some((at, bytes)) = due.recv().await {
            tokio::time::sleep_until(at).await;
            to_client.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::select! {
        asked = tokio::io::copy(&mut from_client, &mut to_server) => asked.map(drop),
        answered = async { tokio::try_join!(hold, release) } => answered.map(drop),
    }
}
