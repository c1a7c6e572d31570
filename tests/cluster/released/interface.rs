//! The protocol, the command line and the refusal codes may grow, and never lose or change a thing.
//! Each is flattened to one line for each promise, so that a break is a line that is gone.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::{
    DescriptorProto, EnumDescriptorProto, FileDescriptorProto, FileDescriptorSet,
    field_descriptor_proto::{Label, Type},
};
use throng::Code;

use super::{fixtures, folder_to_write, releases};

type Promises = BTreeSet<String>;

fn current() -> FileDescriptorSet {
    let mut set = FileDescriptorSet::decode(throng_proto::DESCRIPTORS).unwrap();
    set.file.iter_mut().for_each(|file| file.source_code_info = None);
    set
}

fn of_descriptors(set: &FileDescriptorSet) -> Promises {
    let mut promises = Promises::new();
    for file in &set.file {
        of_types(file.package(), &file.message_type, &file.enum_type, &mut promises);
        for service in &file.service {
            promises.extend(service.method.iter().map(|rpc| {
                let takes = (rpc.input_type(), rpc.client_streaming());
                let gives = (rpc.output_type(), rpc.server_streaming());
                format!("{}.{}/{} {takes:?} {gives:?}", file.package(), service.name(), rpc.name())
            }));
        }
    }
    promises
}

fn of_types(
    scope: &str,
    messages: &[DescriptorProto],
    enums: &[EnumDescriptorProto],
    promises: &mut Promises,
) {
    for message in messages {
        let scope = format!("{scope}.{}", message.name());
        for field in &message.field {
            let oneof = field.oneof_index.map(|index| message.oneof_decl[index as usize].name());
            let shape = (field.label(), field.r#type(), field.type_name(), oneof);
            promises.insert(format!("{scope}.{} = {} {shape:?}", field.name(), field.number()));
        }
        of_types(&scope, &message.nested_type, &message.enum_type, promises);
        promises.insert(scope);
    }
    for each in enums {
        let values = each.value.iter().map(|value| (value.name(), value.number()));
        promises.extend(
            values.map(|(name, number)| format!("{scope}.{}.{name} = {number}", each.name())),
        );
    }
}

/// Commands, and their flags, variables, positions and fixed choices. Hidden ones promise nothing.
fn of_command_line() -> Promises {
    let (mut promises, mut root) = (Promises::new(), throng::command_line());
    root.build();
    let mut commands = vec![("throng".to_owned(), &root)];
    while let Some((path, command)) = commands.pop() {
        for argument in command.get_arguments().filter(|argument| !argument.is_hide_set()) {
            let name = match (argument.get_long(), argument.get_index()) {
                (Some("help"), _) => continue,
                (Some(long), _) if argument.get_action().takes_values() => {
                    format!("{path} --{long} VALUE")
                }
                (Some(long), _) => format!("{path} --{long}"),
                (None, index) => format!("{path} ARGUMENT {}", index.unwrap()),
            };
            let variable = argument.get_env().map(|variable| variable.display());
            promises.extend(variable.map(|variable| format!("{name} or {variable}")));
            let choices = argument.get_possible_values();
            promises.extend(choices.iter().map(|choice| format!("{name} = {}", choice.get_name())));
            promises.insert(name);
        }
        let shown = command.get_subcommands().filter(|inner| !inner.is_hide_set());
        let inner = shown.map(|inner| (format!("{path} {}", inner.get_name()), inner));
        commands.extend(inner.filter(|(path, _)| !path.contains(" help ")));
        promises.insert(path);
    }
    promises
}

fn of_codes() -> Promises {
    Code::ALL.iter().map(|(code, name, _)| format!("{code} {name}")).collect()
}

fn broken(released: &Promises, now: &Promises) -> Vec<String> {
    assert!(!released.is_empty());
    released.difference(now).cloned().collect()
}

#[test]
fn every_released_field_rpc_command_flag_and_code_is_still_there() {
    let lists = [("commands.txt", of_command_line()), ("codes.txt", of_codes())];
    if let Some(folder) = folder_to_write("interface") {
        std::fs::write(folder.join("descriptors.binpb"), current().encode_to_vec()).unwrap();
        for (name, promises) in &lists {
            let text: String = promises.iter().flat_map(|line| [line, "\n"]).collect();
            std::fs::write(folder.join(name), text).unwrap();
        }
    }
    for release in releases() {
        let stored = std::fs::read(release.join("descriptors.binpb")).unwrap();
        let stored = of_descriptors(&FileDescriptorSet::decode(stored.as_slice()).unwrap());
        let mut gone = broken(&stored, &of_descriptors(&current()));
        for (name, promises) in &lists {
            let text = std::fs::read_to_string(release.join(name)).unwrap();
            gone.extend(broken(&text.lines().map(str::to_owned).collect(), promises));
        }
        assert!(
            gone.is_empty(),
            "{} had these: {gone:#?}",
            release.strip_prefix(fixtures()).unwrap().display()
        );
    }
}

#[test]
fn each_kind_of_breaking_change_is_found_and_an_addition_is_not() {
    fn message<'a>(file: &'a mut FileDescriptorProto, name: &str) -> &'a mut DescriptorProto {
        file.message_type.iter_mut().find(|message| message.name() == name).unwrap()
    }
    let breaks = |file: &str, doctor: fn(&mut FileDescriptorProto)| {
        let mut set = current();
        doctor(set.file.iter_mut().find(|each| each.name().ends_with(file)).unwrap());
        broken(&of_descriptors(&current()), &of_descriptors(&set)).join("\n")
    };
    let client = |doctor| breaks("client.proto", doctor);
    let gateway = |doctor| breaks("gateway.proto", doctor);
    for (found, expected) in [
        (client(|file| drop(message(file, "Hello").field.remove(1))), "Hello.token"),
        (client(|file| message(file, "Hello").field[1].number = Some(9)), "Hello.token"),
        (client(|file| message(file, "Hello").field[0].set_type(Type::Sint32)), "Hello.protocol"),
        (
            client(|file| message(file, "Hello").field[0].set_label(Label::Repeated)),
            "Hello.protocol",
        ),
        (client(|file| message(file, "Item").field[0].oneof_index = None), "Item.tick"),
        (client(|file| drop(message(file, "Chat").enum_type[0].value.remove(1))), "CHANNEL_PARTY"),
        (gateway(|file| file.service[0].method.clear()), "Play/Connect"),
        (gateway(|file| file.service[0].method[0].server_streaming = None), "Play/Connect"),
    ] {
        assert!(found.contains(expected) && found.lines().count() == 1, "{expected}: {found}");
    }
    assert_eq!(client(|file| message(file, "Hello").field.push(Default::default())), "");
}
