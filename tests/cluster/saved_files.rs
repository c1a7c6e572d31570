//! Files as people's editors save them read like clean ones, or get a message that says why not.

use throng::client::{Lobby, Login};
use throng_tests::deployment::Layout;

use crate::{commands::throng, support::EMBEDDED};

const WORLD: &str = "# Côte\n[[zone]]\nname = 'field'\nnavmesh = \"l'étage 1.obj\"\nmin = [0, 0, 0]\n\
    max = [50, 9, 50]\nentrance = [1, 0, 1]\n[[zone.spawn]]\nkind = 'wolf'\nat = [2, 0, 2]\ncount = 3\n";
const MESH: &str = "v 0 0 0\nv 9 0 0\nv 9 0 9\nv 6 0 9\nv 6 0 3\nv 0 0 3\nf 1 2 3 4 5 6\n";
const QUERIES: &str =
    "start_x\tstart_y\tstart_z\tgoal_x\tgoal_y\tgoal_z\toptimal_length\n2\t0\t0\t6\t0\t8\t10\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

/// The first is clean.
const WAYS: [fn(&str) -> Vec<u8>; 7] = [
    |text| text.into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| format!("\u{feff}{text}").into(),
    |text| format!("{text}\n \n\r\n").into(),
    |text| text.trim_end().into(),
    |text| utf16(text, u16::to_le_bytes),
    |text| utf16(text, u16::to_be_bytes),
];

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("Mes données (1) 世界").tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
        self.0.path().join(name).to_str().unwrap().to_owned()
    }
}

#[tokio::test]
async fn settings_worlds_meshes_queries_and_certificates_read_alike_however_they_were_saved() {
    let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    for (way, save) in WAYS.into_iter().enumerate() {
        let folder = Folder::new();
        let write = |name: &str, text: &str| folder.write(name, save(text));
        let settings = format!(
            "world = '{}'\ntls_cert = '{}'\ntls_key = '{}'\n",
            write("côte.toml", WORLD),
            write("chaîne.pem", &issued.cert.pem()),
            write("clé privée.pem", &issued.signing_key.serialize_pem()),
        );
        let mesh = write("l'étage 1.obj", MESH);
        let ran = throng(&["check", "--config", &write("réglages.toml", &settings)]).await;
        let is_read =
            ran.stdout.starts_with("field: 3 entities") && ran.stdout.contains("1 islands");
        assert!(ran.succeeded && is_read, "way {way}: {}{}", ran.stdout, ran.stderr);

        let ran = throng(&["nav", &mesh, "--queries", &write("requêtes.tsv", QUERIES)]).await;
        assert!(ran.stdout.contains("mean 1.0000"), "way {way}: {}{}", ran.stdout, ran.stderr);
    }
}

#[tokio::test]
async fn a_file_in_an_older_encoding_is_refused_with_its_line_and_the_fix() {
    let folder = Folder::new();
    let file = folder.write("latin.toml", b"# one\n# caf\xe9\n");
    for flag in ["--config", "--world"] {
        let said = throng(&["check", flag, &file]).await.stderr;
        assert!(said.contains("latin.toml, line 2: this is not UTF-8; save the file as"), "{said}");
    }
}

#[tokio::test]
async fn a_chain_joined_from_files_with_byte_order_marks_is_served_whole() {
    use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
    let authority = |name: &str| {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        params
    };
    let key = || KeyPair::generate().unwrap();
    let root = CertifiedIssuer::self_signed(authority("root"), key()).unwrap();
    let middle = CertifiedIssuer::signed_by(authority("middle"), key(), &root).unwrap();
    let (own_key, params) = (key(), CertificateParams::new(["127.0.0.1".to_owned()]).unwrap());
    let own = params.signed_by(&own_key, &middle).unwrap();

    let folder = Folder::new();
    let chain = folder.write("chain.pem", format!("\u{feff}{}\u{feff}{}", own.pem(), middle.pem()));
    let key = folder.write("key.pem", own_key.serialize_pem());
    let deployment =
        Layout { settings: &[("TLS_CERT", &chain), ("TLS_KEY", &key)], ..EMBEDDED }.deploy().await;
    let url = format!("wss://{}", deployment.gateway_address);
    let login = Login::new(&url, &deployment.token("Ada", false)).trust(root.pem().as_bytes());
    assert!(Lobby::connect(login).await.unwrap().characters().is_empty());
}
