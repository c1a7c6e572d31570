//! Where the save queue is: what zones, which add to it, and writers, which drain it, agree on.

use std::{str::FromStr, time::Duration};

use redis::{IntoConnectionInfo, io::tcp::TcpSettings};

/// A Redis command that takes longer counts as failed, although it may have run.
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(3);

/// Made from a Redis URL. Clusters that share a server need different database numbers.
#[derive(Clone)]
pub struct QueueAddress {
    pub client: redis::Client,
    pub stream: String,
}

impl FromStr for QueueAddress {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let fix =
            |_| "use redis://[:PASSWORD@]HOST[:PORT][/NUMBER], or rediss:// for TLS".to_owned();
        let info = url
            .into_connection_info()
            .map_err(fix)?
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Ok(Self {
            client: redis::Client::open(info).map_err(fix)?,
            stream: "throng:saves".to_owned(),
        })
    }
}
