//! Whether we are inside the agent of a followed conversation.

use super::backing::Backing;
use super::services::Services;
use crate::agents;
use crate::api::agents::{AdapterPresence, AdapterStatus, RewriteKind, WaitingRequest};
use crate::conversation::{AgentRequest, Conversation, ConversationSource};
use crate::install::{self, SetupState};
use crate::store::{Listener, SessionFileStem};

/// An adapter reads the log that has its session's name, so a file that is followed under another name has no listener.
pub fn session_file_stem(backing: &Backing) -> SessionFileStem {
    SessionFileStem::new(source_name(backing), &backing.log().key().name)
}

/// A session's name begins with its agent's, so no transcript has to be read for this.
fn source_name(backing: &Backing) -> &str {
    backing.log().key().name.split_once(':').map_or("", |(agent, _)| agent)
}

pub fn listeners(services: &Services, backing: &Backing) -> Vec<Listener> {
    if backing.is_followed() { services.listeners.of_session(&session_file_stem(backing)) } else { Vec::new() }
}

/// Whether an adapter to which the request was made is still among these.
pub fn is_attended(request: &AgentRequest, listeners: &[Listener]) -> bool {
    listeners.iter().any(|listener| request.adapters.contains(&listener.adapter))
}

pub fn agent_name(backing: &Backing) -> &'static str {
    agents::find_agent(&ConversationSource::from_name(source_name(backing)))
        .map_or("The agent", |agent| agent.display_name())
}

pub fn agent_usage(services: &Services, backing: &Backing, conversation: &Conversation) -> Option<AdapterStatus> {
    let agent = agents::find_agent(&conversation.source).filter(|_| backing.is_followed())?;
    let why_no_requests = agent.adapter()?.why_no_requests();
    let (name, listeners) = (agent.display_name(), listeners(services, backing));
    let setup = install::setup_state(&services.paths.data, conversation.source.name());
    let request = conversation.adapter.requests.open().map(|tracked| &tracked.request);
    let request = request
        .filter(|request| is_attended(request, &listeners))
        .map(|request| WaitingRequest { kind: RewriteKind::of(&request.rewrite), tokens_after: request.tokens_after });
    let adapter = match setup {
        _ if !listeners.is_empty() => AdapterPresence::Running,
        SetupState::Installed => AdapterPresence::Installed,
        _ => AdapterPresence::Missing,
    };
    let description = match (adapter, request) {
        (_, Some(request)) => format!("The {} waits for the next safe moment in {name}.", request.kind.noun()),
        (AdapterPresence::Running, _) => format!("Running inside {name}: compacting changes this very session."),
        (AdapterPresence::Installed, _) => {
            format!("Installed in {name}, but {why_no_requests}: compacting makes a fork.")
        }
        (AdapterPresence::Missing, _) => format!("Not installed in {name}: compacting makes a fork."),
    };
    Some(AdapterStatus {
        display_name: name,
        adapter,
        description,
        pid: listeners.iter().find_map(|listener| listener.pid),
        offer_install: adapter == AdapterPresence::Missing && setup == SetupState::NeverOffered,
        install_declined: adapter == AdapterPresence::Missing && setup == SetupState::Declined,
        request,
    })
}
