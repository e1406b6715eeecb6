use std::path::Path;

use serde_json::{Value, json};

use crate::support::messages::user;
use crate::support::{Client, Sandbox, uri};

fn change(server: &mut Client, added: &[&Path], removed: &[&Path]) {
    let folders =
        |paths: &[&Path]| -> Value { paths.iter().map(|path| json!({"uri": uri(path), "name": ""})).collect() };
    let event = json!({"added": folders(added), "removed": folders(removed)});
    server.notify("workspace/didChangeWorkspaceFolders", json!({"event": event}));
}

#[test]
fn the_default_workspace_is_the_first_of_the_folders_that_are_open_now() {
    let sandbox = Sandbox::new();
    let (first, second) = (sandbox.project(), sandbox.home());
    let mut server = sandbox.server();
    change(&mut server, &[&second], &[]);
    server.send("conversation/append", json!({"messages": [user("In the first.")]}));
    change(&mut server, &[], &[&first]);
    assert_eq!(server.append(&[user("In the second.")])["usage"]["workspace"], uri(&second));
    change(&mut server, &[], &[&second]);
    assert_eq!(server.append(&[user("In neither.")])["usage"]["workspace"], "compaction:global");
    change(&mut server, &[&first], &[]);
    assert_eq!(server.messages(), [user("In the first.")]);

    let closed = server.request("conversation/context", json!({"workspace": uri(&second)}));
    assert_eq!(closed["messages"], json!([user("In the second.")]));
    let mut count = |params| server.request("conversation/list", params)["conversations"].as_array().unwrap().len();
    assert_eq!([count(json!({})), count(json!({"workspace": uri(&second)}))], [3, 1]);
}

#[test]
fn a_folder_is_the_same_under_every_spelling() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("naïve #1 100%");
    std::fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(&folder, sandbox.path("link")).unwrap();
    let mut server = Client::spawn(sandbox.command());
    server.request("initialize", json!({"capabilities": {}, "rootUri": uri(&sandbox.path("link"))}));
    server.append(&[user("Hello.")]);
    for spelling in [
        uri(&folder) + "/",
        uri(&folder).replace("%C3%AF", "%c3%af"),
        uri(&folder).replace("file://", "file://localhost"),
        uri(&sandbox.project()) + "/../link",
        folder.to_str().unwrap().to_owned(),
    ] {
        let context = server.request("conversation/context", json!({"workspace": spelling}));
        assert_eq!(json!([context["usage"]["workspace"], context["ids"]]), json!([uri(&folder), ["m1"]]), "{spelling}");
    }
}

#[test]
fn a_deleted_folder_behind_a_link_can_still_be_closed() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("link/work");
    std::os::unix::fs::symlink(sandbox.home(), sandbox.path("link")).unwrap();
    std::fs::create_dir(&folder).unwrap();
    let mut server = Client::spawn(sandbox.command());
    server.initialize(&folder, json!({}));
    std::fs::remove_dir(&folder).unwrap();
    change(&mut server, &[&sandbox.project()], &[&folder]);
    assert_eq!(server.usage()["workspace"], uri(&sandbox.project()));
}

#[test]
fn a_remote_folder_stands_for_itself_and_a_relative_one_is_refused() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let remote = "vscode-vfs://example/owner/repository";
    assert_eq!(server.request("conversation/usage", json!({"workspace": remote}))["workspace"], remote);
    let error = server.error("conversation/usage", json!({"workspace": "src"}));
    assert!(error["code"] == -32602 && error["message"].as_str().unwrap().starts_with("workspace"));
}
