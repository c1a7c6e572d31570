//! The three services as child processes on loopback. Each stops when its standard input closes,
//! so none outlives its parent, however that ends.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    io,
    net::SocketAddr,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use throng_platform::{process::Announcement, secret::Secret};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

const STOP_WITHIN: Duration = Duration::from_secs(40);
#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub struct ServiceProcess {
    pub child: Child,
    pub addresses: Announcement,
    metrics_secret: Secret,
}

/// Reads one service's metrics.
#[derive(Clone)]
pub struct Scraper {
    admin: SocketAddr,
    secret: Secret,
}

impl Scraper {
    /// Every series and its value.
    pub async fn read(self) -> Result<BTreeMap<String, f64>, ureq::Error> {
        let request = ureq::get(format!("http://{}/metrics", self.admin))
            .header("authorization", format!("Bearer {}", self.secret.expose()));
        let request =
            request.config().proxy(None).timeout_global(Some(Duration::from_secs(5))).build();
        let reading = tokio::task::spawn_blocking(|| request.call()?.body_mut().read_to_string());
        let text = reading.await.map_err(io::Error::other)??;
        let series = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.rsplit_once(' '));
        Ok(series
            .filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
            .collect())
    }
}

impl ServiceProcess {
    /// `settings` are environment variables, which keeps secrets out of the process list.
    pub async fn start(
        program: &Path,
        service: &str,
        flags: &[String],
        settings: &[(OsString, OsString)],
    ) -> io::Result<Self> {
        let (mut command, metrics_secret) = (Command::new(program), Secret::random());
        command
            .args([service, "--stop-with-stdin"])
            .args(flags)
            .envs([("THRONG_LISTEN", "127.0.0.1:0"), ("THRONG_ADMIN", "127.0.0.1:0")]);
        command
            .envs(settings.iter().cloned())
            .env("THRONG_METRICS_SECRET", metrics_secret.expose())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        // Out of reach of the terminal's Ctrl-C, so that the parent can stop them in order.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        let mut child = command.spawn()?;
        let line =
            BufReader::new(child.stdout.take().expect("it is piped")).lines().next_line().await?;
        let line = line.ok_or_else(|| {
            io::Error::other(format!("the {service} service did not start; see its message above"))
        })?;
        Ok(Self { child, addresses: serde_json::from_str(&line)?, metrics_secret })
    }

    pub fn scraper(&self) -> Scraper {
        Scraper { admin: self.addresses.admin, secret: self.metrics_secret.clone() }
    }

    /// Asks the service to stop, and waits until it has.
    pub async fn stop(mut self) -> io::Result<ExitStatus> {
        let late = |_| {
            io::Error::other(format!(
                "a service did not stop within {STOP_WITHIN:?}, and was killed"
            ))
        };
        tokio::time::timeout(STOP_WITHIN, self.child.wait()).await.map_err(late)?
    }
}

pub struct Cluster {
    pub persistence: ServiceProcess,
    pub zone: ServiceProcess,
    pub gateway: ServiceProcess,
    pub token_secret: Secret,
}

impl Cluster {
    /// `settings` must name a database. The secrets are made up here.
    pub async fn start(
        program: &Path,
        settings: &[(OsString, OsString)],
        zone_flags: &[String],
    ) -> io::Result<Self> {
        let token_secret = Secret::random();
        let mut settings = settings.to_vec();
        settings.push(("THRONG_TOKEN_SECRET".into(), token_secret.expose().into()));
        settings.push(("THRONG_CLUSTER_SECRET".into(), Secret::random().expose().into()));
        let persistence = ServiceProcess::start(program, "persistence", &[], &settings).await?;
        settings
            .push(("THRONG_PERSISTENCE".into(), persistence.addresses.listen.to_string().into()));
        let zone = ServiceProcess::start(program, "zone", zone_flags, &settings).await?;
        let gateway = ServiceProcess::start(program, "gateway", &[], &settings).await?;
        Ok(Self { persistence, zone, gateway, token_secret })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.gateway.addresses.listen)
    }

    /// In the order that lets each save through the next.
    pub async fn stop(self) -> io::Result<()> {
        let mut failures = Vec::new();
        for (name, service) in
            [("gateway", self.gateway), ("zone", self.zone), ("persistence", self.persistence)]
        {
            match service.stop().await {
                Ok(status) if status.success() => {}
                Ok(status) => failures.push(format!("the {name} service ended with {status}")),
                Err(error) => failures.push(format!("{name}: {error}")),
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(io::Error::other(failures.join("; "))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[tokio::test(start_paused = true)]
    async fn a_service_that_does_not_stop_in_40_s_fails_the_run() {
        let child = Command::new("sleep").arg("600").kill_on_drop(true).spawn().unwrap();
        let (nowhere, start) = (([127, 0, 0, 1], 0).into(), tokio::time::Instant::now());
        let addresses = Announcement { listen: nowhere, admin: nowhere };
        let error = ServiceProcess { child, addresses, metrics_secret: Secret::random() }
            .stop()
            .await
            .unwrap_err();
        assert!(error.to_string().contains("did not stop"), "{error}");
        assert_eq!(start.elapsed().as_secs(), 40);
    }
}
