//! Every setting: its name, default and meaning. `docs/settings.md` is held to this table by a test.

use throng_platform::settings::Setting;

macro_rules! settings {
    ($($name:ident $key:literal $value:literal $(= $default:literal)? $(in ($range:expr))? $(, $private:ident)?: $help:literal)*) => {
        $(pub(crate) const $name: Setting = Setting {
            key: $key,
            value_name: $value,
            default: settings!(@default $($default)?),
            range: settings!(@default $($range)?),
            private: settings!(@private $($private)?),
            help: $help,
        };)*
        pub(crate) const ALL: &[&Setting] = &[$(&$name),*];
    };
    (@default) => { None };
    (@default $default:expr) => { Some($default) };
    (@private) => { false };
    (@private private) => { true };
}

settings! {
    LISTEN "listen" "ADDR": "Where to serve gRPC, and for players WebSocket too. The default port is 7700 for players, 7710 for a zone and 7720 for persistence, on all interfaces except in dev"
    ADMIN "admin" "ADDR": "Where to serve /livez, /readyz, /metrics and, on a gateway, the console. The default is one above the default gRPC port"
    ADVERTISE "advertise" "HOST:PORT": "Where gateways reach this zone replica, if that is not the address that it listens on"
    PERSISTENCE "persistence" "HOST:PORT" = "127.0.0.1:7720": "The persistence service. Calls are spread over every address of every name; put commas between names"
    DATABASE "database" "URL", private: "The database: postgres://USER:PASSWORD@HOST/NAME or sqlite:FILE"
    REDIS "redis" "URL", private: "The Redis for the save queue. Without one, queued saves go straight to the persistence service"
    DATA_DIR "data_dir" "DIR" = "throng-data": "Where dev keeps its SQLite file"
    WORLD "world" "FILE": "A world file to use instead of the game's own. Give all services the same one"
    CLUSTER_SECRET "cluster_secret" "SECRET", private: "What the services show one another: 32 characters or more, the same for all"
    TOKEN_SECRET "token_secret" "SECRET", private: "What players' tokens are signed with: 32 characters or more"
    TOKEN_JWKS "token_jwks" "URL|FILE": "An identity provider's JSON Web Key Set, for tokens signed with RS256, ES256 or EdDSA"
    TOKEN_ISSUER "token_issuer" "TEXT": "The iss claim that the provider's tokens must have"
    TOKEN_AUDIENCE "token_audience" "TEXT": "The aud claim that the provider's tokens must have or list"
    TOKEN_GM_CLAIM "token_gm_claim" "CLAIM": "The claim that marks a game master in the provider's tokens: a name, or a JSON pointer such as /realm_access/roles. Without it, none of them is a game master's"
    TOKEN_GM_VALUE "token_gm_value" "TEXT" = "gm": "The value that --token-gm-claim has or lists for a game master"
    PUBLIC_EXPORT "public_export" "BOOL" = "true": "Lets a game master's token export every record over the player port, as the load tester does to count items"
    METRICS_SECRET "metrics_secret" "SECRET", private: "The bearer token that /metrics asks for: 32 characters or more"
    PARCEL_SECRET "parcel_secret" "SECRET", private: "The bearer token with which a web shop sends parcels, and can do nothing else: 32 characters or more"
    TLS_CERT "tls_cert" "FILE": "The player port's certificate chain, as PEM. It is read again when it changes"
    TLS_KEY "tls_key" "FILE": "The private key of --tls-cert, as PEM"
    PLAINTEXT "plaintext" "BOOL" = "false": "Lets a gateway serve other machines without TLS, as behind a load balancer that ends it"
    DRAIN "drain_ms" "MS" = "0" in (0..=600_000): "How long a service serves on after SIGTERM, unready, so that load balancers drop it first"
    MAX_CONNECTIONS "max_connections" "N" = "10000" in (1..=1_000_000): "Player connections that one gateway takes"
    MAX_ACCOUNT_CONNECTIONS "max_account_connections" "N" = "16" in (1..=1_000_000): "Connections that one gateway takes from one account, and never more than half of --max-connections"
    SNAPSHOT_BUDGET "snapshot_budget" "KB/S" = "16000" in (10..=1_000_000): "What a gateway may send in snapshots for each zone's logins and resyncs"
    SAVE_PERIOD "save_period_ms" "MS" = "5000" in (100..=600_000): "Each record with changes that can wait is queued once in this time"
    CHECKPOINT "checkpoint_ms" "MS" = "60000" in (1000..=3_600_000): "Each record in play joins a commit once in this time"
    GRACE "grace_ms" "MS" = "15000" in (0..=600_000): "How long a body stays in the world after its connection drops"
    ONE_CHARACTER "one_character_per_account" "BOOL" = "false": "Refuses a character while another of its account is in play"
    RESTORE_POINT_EVERY "restore_point_every" "TIME" = "1h": "A character in play gets a restore point this often"
    KEEP_HISTORY "keep_history" "TIME" = "14d": "How long restore points, and the transfers that a restore lists, are kept"
    KEEP_DELETED "keep_deleted" "TIME" = "30d": "How long a deleted character can be undeleted"
    KEEP_GRANTS "keep_idempotency_keys" "TIME" = "30d": "How long the idempotency key of a web shop's parcel is kept"
    KEEP_AUDIT "keep_audit" "TIME": "How long audit rows are kept. Without it, for good"
    STOP_DEADLINE "stop_deadline_ms" "MS" = "20000" in (100..=3_600_000): "How long a stopping zone replica goes on trying to save"
    ZONE_THREADS "zone_threads" "N" = "0" in (0..=1024): "Threads that a replica's zones share. Its keyed records get half as many more. 0 means two for each core"
    SEARCH_BUDGET "search_budget" "N" = "30000" in (100..=10_000_000): "Polygons that one zone's path search may look at for each tick, on a thread of its own"
    BOTS "bots" "N" = "24" in (0..=5000): "Bots that keep dev from being empty"
    LATENCY "latency_ms" "MS" = "0" in (0..=1000): "What dev adds to every player's messages, in each direction"
    JITTER "jitter_ms" "MS" = "0" in (0..=1000): "The most that dev adds to that, at random"
    LOG "log" "FILTER" = "info,sqlx=error": "What to log, such as warn, or info,throng_zone=debug"
    LOG_FORMAT "log_format" "FORMAT" = "text": "text or json"
}
