use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use serde_json::json;

use super::{assert_storage_error, database, execute, tree};
use crate::support::messages::{assistant, filler, user};
use crate::support::{BINARY, Client, Sandbox};

fn filled() -> (Sandbox, Client) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("The port is 8443."), assistant(&filler(10_000))]);
    (sandbox, server)
}

#[test]
fn a_damaged_or_newer_store_is_named_and_left_byte_for_byte() {
    let (original, server) = filled();
    server.stop();
    let whole = fs::read(database(&original)).unwrap();
    let with = |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let cases = [
        (b"These are my notes, and no database.".to_vec(), "", "damaged"),
        (whole[..whole.len() / 2].to_vec(), "", "damaged"),
        (with(0, &[0; 100]), "", "damaged"),
        (with(4 * 4096, &[0xAA; 4096]), "", "damaged"),
        (Vec::new(), "CREATE TABLE recipes (name)", "damaged"),
        (whole.clone(), "UPDATE entries SET entry = '{' WHERE sequence = 2", "damaged"),
        (whole.clone(), "DELETE FROM entries WHERE sequence = 2", "damaged"),
        (whole.clone(), "DELETE FROM messages WHERE id = 1", "damaged"),
        (whole.clone(), "UPDATE entries SET written_us = 'noon'", "damaged"),
        (whole.clone(), "DROP TABLE messages", "damaged"),
        (whole.clone(), "PRAGMA user_version = 3", "format version 3, from a newer compaction-ls"),
    ];
    for (index, (bytes, statements, words)) in cases.into_iter().enumerate() {
        println!("case {index}");
        fs::remove_dir_all(original.data()).unwrap();
        original.write("data/store.sqlite3", bytes);
        execute(&original, statements);
        let before = fs::read(database(&original)).unwrap();
        let mut server = original.server();
        assert_storage_error(&server.error("conversation/context", json!({})), words);
        assert_storage_error(&server.error("conversation/update", json!({"model": "any"})), words);
        assert_storage_error(&server.error("conversation/delete", json!({})), "store.sqlite3");
        server.stop();
        assert!(original.failure(&["export", "--conversation", "default", "--out", "-"]).contains(words));
        assert!(fs::read(database(&original)).unwrap() == before);
    }
}

#[test]
fn a_store_that_a_newer_release_upgrades_meanwhile_is_not_written_to() {
    let (sandbox, mut server) = filled();
    execute(&sandbox, "PRAGMA user_version = 3");
    assert_storage_error(&server.error("conversation/append", json!({"messages": [user("More.")]})), "newer");
}

/// Past a limit on the size of files, writes fail as they do on a full disk.
fn server_with_room(sandbox: &Sandbox, blocks: u32) -> Client {
    let mut server = Client::spawn(sandbox.command_after(&format!("ulimit -f {blocks}")));
    server.initialize(&sandbox.project(), json!({"autoCompact": false}));
    server
}

#[test]
fn a_disk_that_is_full_from_the_start_can_still_be_read() {
    let (used, writer) = filled();
    writer.stop();
    for (sandbox, count) in [(used, 2), (Sandbox::new(), 0)] {
        let mut server = server_with_room(&sandbox, 0);
        assert_storage_error(&server.error("conversation/update", json!({"model": "any"})), "free space");
        assert_eq!(server.messages().len(), count);
    }
}

#[test]
fn a_full_disk_fails_the_request_and_nothing_else() {
    let sandbox = Sandbox::new();
    let mut server = server_with_room(&sandbox, 1024);
    let before = server.append(&[user("Before.")])["usage"].take();

    let large = json!({"messages": [user("Part of the batch."), assistant(&filler(300_000))]});
    assert_storage_error(&server.error("conversation/append", large.clone()), "nothing was stored");
    assert_eq!(server.usage(), before);
    assert_eq!(server.append(&[user("After.")])["ids"], json!(["m2"]));
    server.stop();

    let mut server = sandbox.server_with(json!({"autoCompact": false}));
    assert_eq!(server.messages(), [user("Before."), user("After.")]);
    assert_eq!(server.request("conversation/append", large)["ids"], json!(["m3", "m4"]));
}

/// Root obeys permissions only once it has given up its right to override them.
fn unprivileged(sandbox: &Sandbox) -> Command {
    if sandbox.home().metadata().unwrap().uid() != 0 {
        return sandbox.command();
    }
    let mut command = sandbox.program("setpriv");
    command.args(["--inh-caps=-all", "--bounding-set=-all", BINARY]);
    command
}

fn set_writable(sandbox: &Sandbox, writable: bool) {
    for path in tree(&sandbox.data()) {
        let mode = path.metadata().unwrap().mode() & 0o500 | if writable { 0o200 } else { 0 };
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn a_read_only_data_folder_can_be_read_and_refuses_writes() {
    let writers: [fn(Client) -> Option<Client>; 3] = [
        Some,
        |writer| {
            writer.stop();
            None
        },
        |writer| {
            writer.kill();
            None
        },
    ];
    for (index, leave) in writers.into_iter().enumerate() {
        println!("case {index}");
        let (sandbox, writer) = filled();
        let _writer = leave(writer);
        set_writable(&sandbox, false);
        for wanted in ["m1", "port"] {
            let output = unprivileged(&sandbox).args(["recall", "--conversation", "default", wanted]).output().unwrap();
            assert!(String::from_utf8_lossy(&output.stdout).contains("The port is 8443."), "{output:?}");
        }
        let mut server = Client::spawn(unprivileged(&sandbox));
        server.initialize(&sandbox.project(), json!({}));
        assert_storage_error(&server.error("conversation/update", json!({"model": "any"})), "permissions");
        assert_storage_error(&server.error("compaction/run", json!({"keepRecentTokens": 0})), "permissions");
        assert_eq!(server.messages().len(), 2);
        server.stop();
        set_writable(&sandbox, true);
    }
}

#[test]
fn a_data_folder_that_cannot_be_made_stops_only_what_must_be_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("data", "A file is in the way.");
    let file = sandbox.write("chat.json", json!([user("Go."), assistant(&filler(3_000))]).to_string());
    assert_eq!(sandbox.json(&["compact", &file, "--keep-recent-tokens", "0"])["status"], "compacted");
    let error = sandbox.server().error("conversation/append", json!({"messages": [user("Hello.")]}));
    assert_storage_error(&error, "COMPACTION_LS_HOME");
}
