//! `install`, `uninstall` and `doctor`, with pi standing for every agent. `PATH` holds only what a test puts there.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::Sandbox;

const ADAPTER: &str = "home/.pi/agent/extensions/compaction-ls.ts";
const COPY: &str = "data/bin/compaction-ls";

fn write_program(sandbox: &Sandbox, relative: &str, script: &str) {
    let path = sandbox.write(relative, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
}

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    let programs = sandbox.path("bin");
    sandbox.with_variable("PATH", programs.to_str().unwrap())
}

fn machine_with_adapter() -> Sandbox {
    let sandbox = machine();
    write_program(&sandbox, "bin/pi", "echo 1.10.0");
    sandbox.text(&["install"]);
    sandbox
}

fn read(sandbox: &Sandbox, relative: &str) -> String {
    fs::read_to_string(sandbox.path(relative)).unwrap()
}

/// What `doctor` says of pi. It must fail exactly when the adapter cannot work.
fn diagnosis(sandbox: &Sandbox) -> Value {
    let output = sandbox.run(&["doctor", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let pi = report["agents"].as_array().unwrap().iter().find(|agent| agent["agent"] == "pi").unwrap().clone();
    assert_eq!(output.status.success(), pi["state"] != "broken", "{pi}");
    pi
}

/// Makes the installation look like that of another release.
fn pretend_release(sandbox: &Sandbox, version: &str) {
    let adapter = "// The adapter of another release.";
    sandbox.write(ADAPTER, adapter);
    write_program(sandbox, COPY, &format!("echo compaction-ls {version}"));
    let mut manifest: Value = serde_json::from_str(&read(sandbox, "data/installed.json")).unwrap();
    manifest["release"]["version"] = json!(version);
    manifest["installations"][0]["files"][sandbox.path(ADAPTER).to_str().unwrap()] =
        json!(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(adapter.as_bytes())));
    sandbox.write("data/installed.json", manifest.to_string());
}

#[test]
fn install_can_be_repeated_and_uninstall_leaves_only_the_store() {
    let sandbox = machine_with_adapter();
    assert!(read(&sandbox, ADAPTER).contains(sandbox.path(COPY).to_str().unwrap()));
    let again = sandbox.json(&["install"]);
    assert_eq!(again["agents"].as_array().unwrap().len(), 1);
    assert_eq!((&again["binaryWritten"], &again["agents"][0]["written"]), (&json!(false), &json!([])));

    sandbox.text(&["import", crate::support::SAMPLE]);
    sandbox.text(&["uninstall"]);
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 0);
    assert!(!sandbox.path("data/bin").exists());
    assert_eq!(sandbox.json(&["list"])["conversations"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.text(&["uninstall"]), "Nothing was installed.\n");
}

#[test]
fn nothing_is_installed_unasked_or_over_the_users_file() {
    let sandbox = machine();
    assert!(sandbox.failure(&["install"]).contains("No agent was found"));
    assert_eq!(diagnosis(&sandbox)["state"], "agentNotFound");
    sandbox.write(ADAPTER, "// My own.");
    assert_eq!(diagnosis(&sandbox)["state"], "notInstalled");
    assert!(!sandbox.data().exists());

    let refused = sandbox.run(&["install"]);
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stdout).contains("not ours"));
    sandbox.text(&["uninstall"]);
    assert_eq!(read(&sandbox, ADAPTER), "// My own.");
}

#[test]
fn the_adapters_command_finds_our_settings_without_an_environment_and_counts_as_a_call() {
    let sandbox = machine().with_variable("COMPACTION_LS_HOME", "");
    sandbox.write("home/.config/compaction-ls/config.toml", "noSuchSetting = 1");
    sandbox.write("home/Library/Application Support/compaction-ls/config.toml", "noSuchSetting = 1");
    sandbox.text(&["install", "pi"]);
    assert_eq!(diagnosis(&sandbox)["state"], "notCalledYet");

    let adapter = read(&sandbox, ADAPTER);
    let config = &adapter[adapter.find(r#"{"command""#).unwrap()..];
    let config: Value = serde_json::Deserializer::from_str(config).into_iter().next().unwrap().unwrap();
    let words: Vec<&str> = config["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let input = fs::File::open(sandbox.write("input.json", r#"{"sessionId": "s"}"#)).unwrap();
    let mut hook = sandbox.program(words[0]);
    hook.env_clear().env("HOME", sandbox.path("other")).args(&words[1..]).arg("status").stdin(input);
    let output = hook.output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("noSuchSetting"), "{output:?}");
    assert_eq!(diagnosis(&sandbox)["state"], "active");
}

#[test]
fn doctor_names_each_fault_and_install_mends_those_that_are_ours() {
    let sandbox = machine_with_adapter();
    let expect = |cause: &str| {
        let pi = diagnosis(&sandbox);
        assert!(pi["state"] == "broken" && pi["problems"].to_string().contains(cause), "{cause}: {pi}");
    };
    let expect_and_mend = |cause: &str| {
        expect(cause);
        sandbox.text(&["install"]);
        assert_eq!(diagnosis(&sandbox)["state"], "notCalledYet", "{cause}");
    };
    fs::remove_file(sandbox.path(ADAPTER)).unwrap();
    expect_and_mend("compaction-ls.ts is missing");
    sandbox.write(ADAPTER, read(&sandbox, ADAPTER) + "// A change.");
    expect_and_mend("was altered");
    pretend_release(&sandbox, env!("CARGO_PKG_VERSION"));
    expect_and_mend("is outdated");
    write_program(&sandbox, COPY, "exit 3");
    expect_and_mend("does not answer");
    fs::remove_file(sandbox.path(COPY)).unwrap();
    expect_and_mend("which the adapter calls, is missing");
    fs::remove_dir_all(sandbox.data()).unwrap();
    expect_and_mend("another data folder");

    sandbox.write("home/.pi/agent/settings.json", r#"{"extensions": ["-extensions/compaction-ls.ts"]}"#);
    expect("switched off");
    write_program(&sandbox, "bin/pi", "echo 0.9.0");
    expect("too old");
    sandbox.write("data/store.sqlite3", "This is no database, though it has the name of one.");
    expect("damaged");
}

#[test]
fn a_newer_binary_updates_what_is_installed_and_an_older_one_does_not() {
    let sandbox = machine_with_adapter();
    let current = read(&sandbox, ADAPTER);
    let copy_is_current = || sandbox.path(COPY).metadata().unwrap().len() > 1000;
    pretend_release(&sandbox, "0.0.1");
    drop(sandbox.server());
    assert!(copy_is_current() && read(&sandbox, ADAPTER) == current);

    pretend_release(&sandbox, "999.0.0");
    assert_eq!(diagnosis(&sandbox)["state"], "notCalledYet");
    assert!(sandbox.failure(&["install"]).contains("newer release"));
    assert!(!copy_is_current() && read(&sandbox, ADAPTER) != current);

    pretend_release(&sandbox, "0.0.1");
    fs::remove_file(sandbox.path(ADAPTER)).unwrap();
    sandbox.text(&["list"]);
    assert!(copy_is_current() && !sandbox.path(ADAPTER).exists());
}
