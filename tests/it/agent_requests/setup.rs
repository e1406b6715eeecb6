//! Installing from an editor, and the one offer to do so.

use serde_json::json;

use super::adapter::{Scene, reply_of};
use crate::support::transcripts::{announced, follower};

#[test]
fn an_offer_and_a_no_are_shared_by_all_editors() {
    let mut scene = Scene::without_adapter();
    let mut other = follower(&scene.sandbox);
    assert_eq!(announced(&mut other, &scene.path)["agent"]["offerInstall"], true);
    assert_eq!(scene.editor.request("agent/recordOffer", json!({"agent": "pi"}))["isFirst"], true);
    assert_eq!(other.request("agent/recordOffer", json!({"agent": "pi"}))["isFirst"], false);
    let offered = other.notification("context/usage", |usage| usage["agent"]["offerInstall"].is_null());
    assert!(offered["agent"]["adapter"] == "missing" && offered["agent"]["installDeclined"].is_null());

    scene.editor.request("agent/recordOffer", json!({"agent": "pi", "declined": true}));
    other.notification("context/usage", |usage| usage["agent"]["installDeclined"] == true);
    assert_eq!(other.error("agent/recordOffer", json!({"agent": "../pi"}))["code"], -32602);
}

#[test]
fn install_doctor_and_uninstall_work_through_the_protocol_and_reach_the_meter() {
    let mut scene = Scene::without_adapter();
    let adapter = scene.sandbox.path("home/.pi/agent/extensions/compaction-ls.ts");
    let installed = scene.editor.request("agent/install", json!({"agent": "pi"}));
    assert_eq!(installed["agents"][0]["written"], json!([adapter]));
    assert!(installed["text"].as_str().unwrap().contains("pi: installed"));
    scene.meter(|usage| usage["agent"]["adapter"] == "installed" && usage["agent"]["offerInstall"].is_null());

    scene.listen(None);
    scene.meter(|usage| usage["agent"]["adapter"] == "running");
    let report = scene.editor.request("agent/doctor", json!({}));
    let pi = report["agents"].as_array().unwrap().iter().find(|agent| agent["agent"] == "pi").unwrap();
    assert_eq!(pi["state"], "active", "{report}");

    assert_eq!(scene.editor.request("agent/uninstall", json!({}))["agents"][0]["removed"], json!([adapter]));
    assert_eq!(reply_of(scene.take_listener())["superseded"], true);
    scene.meter(|usage| usage["agent"]["adapter"] == "missing" && usage["agent"]["installDeclined"] == true);
}
