//! The player port's certificate. Its files are read again while the gateway runs, so a renewal
//! needs no restart.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use rustls::{
    ServerConfig,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tokio_rustls::TlsAcceptor;

const READ_EVERY: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Tls {
    files: (PathBuf, PathBuf),
    current: Arc<Mutex<Arc<CertifiedKey>>>,
}

impl Tls {
    /// Both are PEM files. The error names the one at fault.
    pub fn load(certificate: PathBuf, key: PathBuf) -> Result<Self, String> {
        let current = Arc::new(Mutex::new(read(&certificate, &key)?));
        Ok(Self { files: (certificate, key), current })
    }

    pub(super) fn acceptor(&self) -> TlsAcceptor {
        let mut config = ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .expect("ring has the default versions")
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(self.clone()));
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Arc::new(config).into()
    }

    pub(super) async fn follow_files(self) {
        let mut failing = false;
        loop {
            tokio::time::sleep(READ_EVERY).await;
            let (certificate, key) = self.files.clone();
            let Ok(loaded) = tokio::task::spawn_blocking(move || read(&certificate, &key)).await
            else {
                return;
            };
            match (std::mem::replace(&mut failing, loaded.is_err()), loaded) {
                (_, Ok(loaded)) => *self.current.lock() = loaded,
                (false, Err(error)) => {
                    tracing::warn!(error, "the last good certificate stays in use")
                }
                (true, Err(_)) => {}
            }
        }
    }
}

impl ResolvesServerCert for Tls {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current.lock().clone())
    }
}

fn read(certificate: &Path, key: &Path) -> Result<Arc<CertifiedKey>, String> {
    let (certificate_name, key_name) = (certificate.display(), key.display());
    let chain: Vec<_> = CertificateDer::pem_slice_iter(&read_pem(certificate)?)
        .collect::<Result<_, _>>()
        .map_err(|error| format!("{certificate_name} is no PEM certificate: {error}"))?;
    if chain.is_empty() {
        return Err(format!("{certificate_name} holds no PEM certificate"));
    }
    let key = PrivateKeyDer::from_pem_slice(&read_pem(key)?)
        .map_err(|error| format!("{key_name} is no unencrypted PEM private key: {error}"))?;
    CertifiedKey::from_der(chain, key, &provider())
        .map(Arc::new)
        .map_err(|error| format!("{key_name} does not go with {certificate_name}: {error}"))
}

/// A chain that was joined from several files can have a byte-order mark before each certificate.
fn read_pem(path: &Path) -> Result<Vec<u8>, String> {
    Ok(throng_platform::text_file::read_lossily(path)?.0.replace('\u{feff}', "").into_bytes())
}

/// Named, since a game may link a second one, and rustls would then not choose.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but tonic and sqlx use it too"
)]
fn provider() -> CryptoProvider {
    ring::default_provider()
}
