//! What every serving process has around its services: logs, traces, ports and a way to be stopped.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches};
use throng_loadtest::engine::Announcement;
use throng_platform::{
    Platform, admin,
    health::Condition,
    process,
    secret::Secret,
    settings::{Reader, Setting},
    telemetry::{LogFormat, Telemetry},
};
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::settings::{ADMIN, LISTEN, LOG, LOG_FORMAT};

pub(crate) const SETTINGS: [&Setting; 4] = [&LISTEN, &ADMIN, &LOG, &LOG_FORMAT];
const STOP_WITH_STDIN: &str = "stop-with-stdin";
/// Connections that may wait to be accepted, as when a thousand players log in at once.
const BACKLOG: u32 = 4096;

pub(crate) fn stdin_arg() -> Arg {
    let help = "Stop when standard input closes, as a child process should";
    Arg::new(STOP_WITH_STDIN).long(STOP_WITH_STDIN).action(ArgAction::SetTrue).hide(true).help(help)
}

pub(crate) struct HostSettings {
    pub listen: SocketAddr,
    pub admin: SocketAddr,
    log: EnvFilter,
    format: LogFormat,
    stop_with_stdin: bool,
}

pub(crate) struct Host {
    pub platform: Platform,
    pub addresses: Announcement,
    /// Another process started this one, and reads its output.
    pub is_child: bool,
    serving: Condition,
    stop: CancellationToken,
    telemetry: Telemetry,
}

impl HostSettings {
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
        cluster_secret: Secret,
    ) -> Result<(Host, TcpListener)> {
        let telemetry =
            Telemetry::start(service, self.log, self.format).context("the OTEL_* settings")?;
        let (listener, admin_listener) =
            (listen(self.listen, "--listen")?, listen(self.admin, "--admin")?);
        let addresses =
            Announcement { listen: listener.local_addr()?, admin: admin_listener.local_addr()? };
        let platform = Platform::new(cluster_secret);
        let serving = platform.health.condition("the service");
        admin::serve(admin_listener, platform.clone());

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
            Host { platform, addresses, is_child: self.stop_with_stdin, serving, stop, telemetry },
            listener,
        ))
    }
}

impl Host {
    /// One line of JSON, which tells a parent process the ports.
    pub(crate) fn announce(&self) -> Result<()> {
        println!("{}", serde_json::to_string(&self.addresses)?);
        Ok(())
    }

    /// The process is ready, as far as its services are, until it is told to stop.
    pub(crate) async fn serve(&self) {
        self.serving.set(true);
        self.stop.cancelled().await;
        self.serving.set(false);
        tracing::info!("stopping");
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
