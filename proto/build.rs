//! Generates the messages and services, without protoc.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;
use tonic_build::manual::{Builder, Method, Service};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=throng");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let descriptors = protox::compile(["throng/v1/gateway.proto"], ["."])?;
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    let generator = tonic_prost_build::configure().build_transport(false).bytes(".");
    // What the admin port shows as JSON.
    ["ZoneFigures", "PlayerRow", "Sphere", "Seen", "ZoneMap", "CellLoad", "MapEntity"]
        .iter()
        .fold(generator, |generator, name| {
            generator.message_attribute(format!(".throng.v1.{name}"), "#[derive(serde::Serialize)]")
        })
        .compile_fds(descriptors)?;

    // A second client for `Play`, with its messages left as bytes. The route is the same.
    let connect = Method::builder()
        .name("connect")
        .route_name("Connect")
        .input_type("bytes::Bytes")
        .output_type("bytes::Bytes")
        .codec_path("crate::raw::RawCodec")
        .client_streaming()
        .server_streaming()
        .build();
    let play = Service::builder().name("Play").package("throng.v1").method(connect).build();
    Builder::new().build_server(false).build_transport(false).compile(&[play]);
    Ok(())
}
