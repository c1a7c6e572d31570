//! Generates the game's messages, without protoc.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=sample.proto");
    let mut config = prost_build::Config::new();
    for saved in ["Saved", "Bag", "Item", "Buff", "Mailbox", "Letter", "Guild", "Market", "Listing"]
    {
        config.message_attribute(format!(".sample.{saved}"), "#[derive(serde::Serialize)]");
    }
    Ok(config.compile_fds(protox::compile(["sample.proto"], ["."])?)?)
}
