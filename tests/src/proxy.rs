//! A loopback proxy that makes a server answer late.

use std::{net::SocketAddr, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::Instant,
};

/// Returns the proxy's address. Every byte from the server is held back for `delay`. It serves until
/// the runtime ends.
pub async fn delay_answers(server: SocketAddr, delay: Duration) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
    let address = listener.local_addr().expect("it is bound");
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, server, delay));
        }
    });
    address
}

async fn relay(mut client: TcpStream, server: SocketAddr, delay: Duration) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let (held, mut due) = mpsc::channel::<(Instant, Vec<u8>)>(1024);
    let hold = async move {
        let mut buffer = vec![0; 64 << 10];
        while let length @ 1.. = from_server.read(&mut buffer).await? {
            held.send((Instant::now() + delay, buffer[..length].to_vec())).await.ok();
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
