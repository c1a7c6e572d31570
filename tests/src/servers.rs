//! Private PostgreSQL, PgBouncer and Redis servers on free loopback ports. Each is killed when it
//! is dropped.

use std::{
    net::{SocketAddr, TcpListener},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU16, Ordering::Relaxed},
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, Uid, User},
};
use sqlx::Connection;
use tempfile::TempDir;

const MISSING: &str =
    "is not on PATH; run the tests through tests/run, which installs and finds it";

/// A port below the range that the system hands out, so that it stays free while its server restarts.
pub fn free_address() -> SocketAddr {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 20) as u16 * 1000;
    let candidates = (0..1000)
        .map(|_| SocketAddr::from(([127, 0, 0, 1], first + TAKEN.fetch_add(1, Relaxed) % 1000)));
    { candidates }.find(|address| TcpListener::bind(address).is_ok()).expect("a port is free")
}

/// Asks until the answer is `Some`. The limit is far beyond any honest delay.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "still waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub fn signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).expect("the process is ours");
}

pub struct Postgres {
    pub address: SocketAddr,
    folder: TempDir,
    process: Option<Child>,
}

impl Postgres {
    /// With PostgreSQL's default durability: fsync and synchronous commits are on.
    pub async fn start() -> Self {
        let mut server = Self {
            address: free_address(),
            folder: tempfile::tempdir().expect("a folder"),
            process: None,
        };
        let mut initdb = server.command("initdb");
        let made = initdb
            .args([
                "--no-sync",
                "--auth=trust",
                "--username=throng",
                "--encoding=UTF8",
                "--locale=C",
            ])
            .output();
        let made = made.unwrap_or_else(|_| panic!("initdb {MISSING}"));
        assert!(made.status.success(), "initdb: {}", String::from_utf8_lossy(&made.stderr));
        server.restart().await;
        server
    }

    pub fn url(&self) -> String {
        Self::url_at(self.address)
    }

    pub fn url_at(address: SocketAddr) -> String {
        format!("postgres://throng@{address}/postgres")
    }

    /// Runs statements as the superuser, also while the database is read-only. Several in one call
    /// are one transaction.
    pub async fn sql(&self, statements: &str) {
        let url = format!("{}?options[default_transaction_read_only]=off", self.url());
        let mut connection = sqlx::PgConnection::connect(&url).await.expect("PostgreSQL is up");
        sqlx::raw_sql(sqlx::AssertSqlSafe(statements))
            .execute(&mut connection)
            .await
            .unwrap_or_else(|error| panic!("{error}, in: {statements}"));
        connection.close().await.ok();
    }

    /// The rows of a table, or of a query in parentheses.
    pub async fn count(&self, rows: &str) -> i64 {
        let mut connection = <sqlx::PgConnection as sqlx::Connection>::connect(&self.url())
            .await
            .expect("it is running");
        let query = sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {rows} AS counted"));
        sqlx::query_scalar(query).fetch_one(&mut connection).await.expect("the query is valid")
    }

    /// As when the address leads to a standby for a while: sessions end when that begins, and those
    /// that are opened meanwhile stay read-only afterwards.
    pub async fn set_read_only(&self, read_only: bool) {
        // A database's setting is read only at the start of a session.
        self.sql(&format!(
            "ALTER DATABASE postgres SET default_transaction_read_only = {read_only}"
        ))
        .await;
        if read_only {
            self.sql(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
                 WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
            )
            .await;
        }
    }

    pub fn kill(&mut self) {
        end(self.process.take());
    }

    /// After a kill, the server refuses to start until its old children have noticed and gone.
    pub async fn restart(&mut self) {
        eventually("PostgreSQL", async || {
            if self.process.as_mut().is_none_or(|process| !matches!(process.try_wait(), Ok(None))) {
                let mut postgres = self.command("postgres");
                postgres
                    .args(["-h", "127.0.0.1", "-k", "", "-p", &self.address.port().to_string()])
                    .args(["-c", "shared_preload_libraries=pg_stat_statements"])
                    .stderr(Stdio::null());
                self.process =
                    Some(postgres.spawn().unwrap_or_else(|_| panic!("postgres {MISSING}")));
            }
            sqlx::PgConnection::connect(&self.url()).await.ok()
        })
        .await;
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.arg("-D").arg(self.folder.path()).current_dir("/").stdin(Stdio::null());
        avoid_root(&mut command, &self.folder);
        command
    }
}

/// PostgreSQL and PgBouncer refuse to run as root.
fn avoid_root(command: &mut Command, folder: &TempDir) {
    if Uid::effective().is_root() {
        let nobody = User::from_name("nobody").ok().flatten().expect("the user nobody exists");
        std::os::unix::fs::chown(folder.path(), Some(nobody.uid.as_raw()), None).expect("root may");
        command.uid(nobody.uid.as_raw()).gid(nobody.gid.as_raw());
    }
}

impl Drop for Postgres {
    /// The signal for an immediate shutdown, which takes the children and shared memory along.
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            signal(process.id(), Signal::SIGQUIT);
            process.wait().ok();
        }
    }
}

pub struct PgBouncer {
    address: SocketAddr,
    process: Option<Child>,
    _folder: TempDir,
}

impl PgBouncer {
    /// `settings` are further lines for the section `[pgbouncer]`.
    pub async fn start(postgres: &Postgres, settings: &str) -> Self {
        let address = free_address();
        let folder = tempfile::tempdir().expect("a folder");
        let file = folder.path().join("pgbouncer.ini");
        let text = format!(
            "[databases]\npostgres = host=127.0.0.1 port={} user=throng\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\n\
             auth_type = any\n{settings}\n",
            postgres.address.port(),
            address.port()
        );
        std::fs::write(&file, text).expect("the folder is ours");
        let mut command = Command::new("pgbouncer");
        command.arg(file).current_dir("/").stdin(Stdio::null()).stderr(Stdio::null());
        avoid_root(&mut command, &folder);
        let process = command.spawn().unwrap_or_else(|_| panic!("pgbouncer {MISSING}"));
        let server = Self { address, process: Some(process), _folder: folder };
        eventually("PgBouncer", async || tokio::net::TcpStream::connect(address).await.ok()).await;
        server
    }

    pub fn url(&self) -> String {
        Postgres::url_at(self.address)
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        end(self.process.take());
    }
}

/// It keeps nothing on disk, so a restart loses the queue.
pub struct Redis {
    pub address: SocketAddr,
    process: Option<Child>,
}

impl Redis {
    pub async fn start() -> Self {
        let mut server = Self { address: free_address(), process: None };
        server.restart().await;
        server
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub async fn connect(&self) -> redis::aio::MultiplexedConnection {
        let client = redis::Client::open(self.url()).expect("the URL is valid");
        let patient =
            redis::AsyncConnectionConfig::new().set_response_timeout(Some(Duration::from_secs(90)));
        eventually("Redis", async || {
            client.get_multiplexed_async_connection_with_config(&patient).await.ok()
        })
        .await
    }

    /// Runs a command, given as its words.
    pub async fn run(&self, command: &str) {
        let mut words = command.split(' ');
        let mut command = redis::cmd(words.next().expect("it has a name"));
        command
            .arg(words.collect::<Vec<_>>())
            .exec_async(&mut self.connect().await)
            .await
            .expect("Redis takes it");
    }

    /// While it is full, it refuses whatever might take memory, as under `noeviction`.
    pub async fn set_full(&self, is_full: bool) {
        self.run(&format!("CONFIG SET maxmemory {}", u8::from(is_full))).await;
    }

    pub fn kill(&mut self) {
        end(self.process.take());
    }

    pub async fn restart(&mut self) {
        let mut redis = Command::new("redis-server");
        redis
            .args(["--bind", "127.0.0.1", "--save", "", "--port", &self.address.port().to_string()])
            .args(["--enable-debug-command", "local"])
            .stdout(Stdio::null());
        self.process = Some(redis.spawn().unwrap_or_else(|_| panic!("redis-server {MISSING}")));
        self.connect().await;
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}

fn end(process: Option<Child>) {
    if let Some(mut process) = process {
        process.kill().ok();
        process.wait().ok();
    }
}
