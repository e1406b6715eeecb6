//! Random operations on the real server, compared after each one with a plain model of the protocol.

mod host;
mod model;
mod script;
mod steps;

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::messages::Format;
use crate::support::stress::seeds;
use host::Host;

const STEPS: usize = 60;

fn follows_the_model(format: Format, keep_thinking: bool) {
    let sandbox = Sandbox::new();
    let start = || sandbox.server_with(json!({"keepThinking": keep_thinking}));
    let mut servers = [start(), start()];
    let mut effects = BTreeMap::new();
    for seed in seeds(6) {
        let mut host = Host::new(&mut servers, &mut effects, format, keep_thinking, seed);
        // In the small window compaction also starts by itself.
        host.request("conversation/update", json!({"contextWindow": if seed % 3 == 0 { 4_000 } else { 200_000 }}));
        host.append(6);
        host.check();
        let restart = host.random.usize(..2 * STEPS);
        for step in 0..STEPS {
            operate(&mut host);
            let context = host.check();
            if step == restart {
                host.trace.0.push("restart".into());
                host.servers[0] = start();
            } else if host.random.usize(..8) == 0 {
                host.trace.0.push("to the other window".into());
                host.servers.swap(0, 1);
            } else {
                continue;
            }
            let again = host.check();
            // A server that finds compaction due makes an attempt of its own.
            assert!(again == context || context["usage"]["shouldCompact"] == true, "{again}\n{context}");
        }
        host.recall_everything();
    }
    for effect in ["full", "automatic", "micro", "apply", "undo", "rewind", "shortening"] {
        assert!(effects.contains_key(effect), "no {effect} among {effects:?}");
    }
}

fn operate(host: &mut Host) {
    match host.random.usize(..20) {
        0..4 => host.append(1),
        4..8 => {
            let count = host.random.usize(2..12);
            host.append(count);
        }
        8..11 => host.sync(host.model.history.len()),
        11 => host.rewind(),
        12..14 => host.compact(false),
        14 => {
            let earlier = host.previews.len();
            host.compact(true);
            if host.previews.len() > earlier && host.random.bool() {
                host.apply(true);
            }
        }
        15 => host.apply(false),
        16..18 => host.microcompact(),
        _ => host.undo(),
    }
}

#[test]
fn openai_conversations_follow_the_model() {
    follows_the_model(Format::Openai, false);
}

#[test]
fn anthropic_conversations_follow_the_model() {
    follows_the_model(Format::Anthropic, false);
}

#[test]
fn anthropic_conversations_that_keep_their_thinking_follow_the_model() {
    follows_the_model(Format::Anthropic, true);
}

#[test]
fn responses_conversations_follow_the_model() {
    follows_the_model(Format::Responses, false);
}

#[test]
fn pi_conversations_follow_the_model() {
    follows_the_model(Format::Pi, false);
}
