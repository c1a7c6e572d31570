//! What every serving process has around its services: logs, traces, ports and a way to be stopped.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches};
use throng_platform::{
    Platform, admin,
    health::Condition,
    process::{self, Announcement},
    secret::Secret,
    settings::{Reader, Setting},
    telemetry::{LogFilter, LogFormat, Telemetry},
};
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;

use crate::settings::{ADMIN, CLUSTER_SECRET, DRAIN, LISTEN, LOG, LOG_FORMAT, METRICS_SECRET};

pub(crate) const SETTINGS: [&Setting; 4] = [&LISTEN, &ADMIN, &LOG, &LOG_FORMAT];
/// What a service takes besides, when it is a process of its own.
pub(crate) const CLUSTER_SETTINGS: [&Setting; 3] = [&CLUSTER_SECRET, &METRICS_SECRET, &DRAIN];
const STOP_WITH_STDIN: &str = "stop-with-stdin";
/// Connections that may wait to be accepted, as when a thousand players log in at once.
const BACKLOG: u32 = 4096;

pub(crate) fn stdin_arg() -> Arg {
    let help = "Stop when standard input closes, as a child process should";
    Arg::new(STOP_WITH_STDIN).long(STOP_WITH_STDIN).action(ArgAction::SetTrue).hide(true).help(help)
}

pub(crate) struct ProcessSettings {
    pub listen: SocketAddr,
    pub admin: SocketAddr,
    log: LogFilter,
    format: LogFormat,
    stop_with_stdin: bool,
}

/// What guards a process's internal and admin ports, and how it leaves the cluster.
pub(crate) struct Membership {
    cluster_secret: Secret,
    /// `None` leaves the admin port open.
    metrics_secret: Option<Secret>,
    drain: Duration,
}

impl Membership {
    pub(crate) fn read(reader: &mut Reader) -> Option<Self> {
        let drain = Duration::from_millis(reader.number(&DRAIN));
        let (cluster_secret, metrics_secret) =
            reader.required(&CLUSTER_SECRET).zip(reader.required(&METRICS_SECRET))?;
        Some(Self { cluster_secret, metrics_secret: Some(metrics_secret), drain })
    }

    /// For a process that is the whole cluster.
    pub(crate) fn alone() -> Self {
        Self { cluster_secret: Secret::random(), metrics_secret: None, drain: Duration::ZERO }
    }
}

pub(crate) struct Process {
    pub platform: Platform,
    pub addresses: Announcement,
    /// Another process started this one, and reads its output.
    pub is_child: bool,
    admin: Option<(TcpListener, Option<Secret>)>,
    drain: Duration,
    serving: Condition,
    stop: CancellationToken,
    telemetry: Telemetry,
}

impl ProcessSettings {
    pub(crate) fn read(reader: &mut Reader, matches: &ArgMatches, ip: IpAddr, port: u16) -> Self {
        let mut address = |setting, port| {
            let parse = |text: &str| {
                text.parse()
                    .map_err(|_| format!("use an IP address and a port, such as {ip}:{port}"))
            };
            reader.parsed(setting, parse).unwrap_or(SocketAddr::new(ip, port))
        };
        Self {
            listen: address(&LISTEN, port),
            admin: address(&ADMIN, port + 1),
            log: reader.optional(&LOG).unwrap_or_default(),
            format: reader.optional(&LOG_FORMAT).unwrap_or(LogFormat::Text),
            stop_with_stdin: matches.get_flag(STOP_WITH_STDIN),
        }
    }

    /// Returns the listener for the process's main service too.
    pub(crate) fn start(
        self,
        service: &str,
        Membership { cluster_secret, metrics_secret, drain }: Membership,
    ) -> Result<(Process, TcpListener)> {
        let telemetry =
            Telemetry::start(service, self.log, self.format).context("the OTEL_* settings")?;
        let (listener, admin_listener) =
            (listen(self.listen, "--listen")?, listen(self.admin, "--admin")?);
        let addresses =
            Announcement { listen: listener.local_addr()?, admin: admin_listener.local_addr()? };
        let platform = Platform::new(cluster_secret);
        let serving = platform.health.condition("the service");
        let admin = Some((admin_listener, metrics_secret));

        let (stop, signal) = (CancellationToken::new(), process::stop_signal()?);
        let on_signal = stop.clone().drop_guard();
        tokio::spawn(async move {
            signal.await;
            drop(on_signal);
        });
        if self.stop_with_stdin {
            let on_close = stop.clone().drop_guard();
            std::thread::spawn(move || {
                std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
                drop(on_close);
            });
        }
        Ok((
            Process {
                platform,
                addresses,
                is_child: self.stop_with_stdin,
                admin,
                drain,
                serving,
                stop,
                telemetry,
            },
            listener,
        ))
    }
}

impl Process {
    /// One line of JSON, which tells a parent process the ports.
    pub(crate) fn announce(&self) -> Result<()> {
        println!("{}", serde_json::to_string(&self.addresses)?);
        Ok(())
    }

    /// The process is ready, as far as its services are, until it is told to stop. `more` is what
    /// else its admin port serves.
    pub(crate) async fn serve(&mut self, more: axum::Router) {
        self.serving.set(true);
        if let Some((listener, secret)) = self.admin.take() {
            admin::serve(listener, self.platform.clone(), secret, more);
        }
        self.stop.cancelled().await;
        self.serving.set(false);
        tracing::info!("stopping");
        tokio::time::sleep(self.drain).await;
    }

    pub(crate) async fn finish(self) {
        self.telemetry.stop().await;
    }
}

pub(crate) fn listen(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    bind().with_context(|| format!("cannot listen on {address}; give another address with {flag}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With the standard library's backlog of 128, the rest would have to send their SYN again.
    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_thousand_sockets_connect_before_any_is_accepted() {
        let listener = listen(([127, 0, 0, 1], 0).into(), "--listen").unwrap();
        let address = listener.local_addr().unwrap();
        for _ in 0..1000 {
            std::net::TcpStream::connect_timeout(&address, Duration::from_secs(5)).unwrap();
        }
    }

    #[tokio::test]
    async fn a_port_in_use_is_refused_with_its_flag_and_one_just_left_is_taken_at_once() {
        let first = listen(([127, 0, 0, 1], 0).into(), "--listen").unwrap();
        let address = first.local_addr().unwrap();
        let error = listen(address, "--admin").unwrap_err().to_string();
        assert!(error.contains(&address.to_string()) && error.contains("--admin"), "{error}");

        // The side that closes first keeps the port in TIME_WAIT.
        let client = std::net::TcpStream::connect(address).unwrap();
        drop(first.accept().await.unwrap());
        drop((client, first));
        listen(address, "--listen").unwrap();
    }
}
