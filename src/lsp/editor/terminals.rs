//! Finds the agents that run on this machine, and works out which session each has open.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};
use uuid::Uuid;

use crate::agents::AGENTS;
use crate::api::usage::Usage;
use crate::conversation::ConversationSource;
use crate::error::{ErrorKind, Result};
use crate::store::ConversationKey;

/// The system tells a process's start in whole seconds, counted from a time of boot that is itself rounded.
const START_TOLERANCE_MS: i64 = 2_000;
const STOP_CHECKS: u32 = 200;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, Clone)]
pub struct AgentProcess {
    pub pid: u32,
    source: ConversationSource,
    folder: Option<PathBuf>,
    started_ms: i64,
    /// The editor's terminal in which it runs.
    pub terminal: Option<u32>,
    /// That terminal has a shell, which goes on after the agent has ended.
    pub has_shell: bool,
}

pub struct Session {
    pub key: ConversationKey,
    pub source: ConversationSource,
    pub folder: Option<PathBuf>,
    /// What its adapter says.
    pub pid: Option<u32>,
    pub last_active_ms: i64,
}

#[derive(Debug, PartialEq)]
pub enum OpenSession {
    Known(ConversationKey),
    /// Sure enough to send a command there, whose reply names it, but not to end the agent.
    Likely(ConversationKey),
    Unknown,
}

impl OpenSession {
    pub fn key(&self) -> Option<&ConversationKey> {
        match self {
            Self::Known(key) | Self::Likely(key) => Some(key),
            Self::Unknown => None,
        }
    }
}

impl Session {
    pub fn of(usage: Usage) -> Self {
        let pid = usage.agent.and_then(|agent| agent.pid);
        Self { key: usage.key, source: usage.source, folder: usage.cwd, pid, last_active_ms: usage.last_active }
    }

    /// Some agents name a session by a UUID that holds the time.
    fn created(&self) -> Option<(u64, u32)> {
        Some(Uuid::parse_str(self.key.name.rsplit(':').next()?).ok()?.get_timestamp()?.to_unix())
    }
}

/// Blocks. Arguments and folders are read only from agents and from the given terminals.
pub fn agent_processes(terminals: &[u32], sessions: &[Session]) -> Vec<AgentProcess> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let source_of = |process: &Process| {
        let by_adapter = sessions.iter().find(|session| session.pid == Some(process.pid().as_u32()));
        let name = Path::new(process.name()).file_stem();
        let by_name = AGENTS.iter().find(|agent| agent.adapter().is_some_and(|it| name == Some(it.program().as_ref())));
        let source = by_adapter.map(|session| session.source.clone()).or(by_name.map(|agent| agent.source()));
        source.filter(|_| process.status() != ProcessStatus::Zombie)
    };
    let mut wanted: Vec<Pid> =
        system.processes().values().filter(|it| source_of(it).is_some()).map(Process::pid).collect();
    wanted.extend(terminals.iter().copied().map(Pid::from_u32));
    let details =
        ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&wanted), false, details);

    let mut agents = Vec::new();
    for process in system.processes().values() {
        let Some(source) = source_of(process) else { continue };
        // The limit guards against a cycle, which ids that were used again can make.
        let lineage: Vec<&Process> =
            std::iter::successors(Some(process), |child| system.process(child.parent()?)).take(64).collect();
        let terminal_at = lineage.iter().position(|process| terminals.contains(&process.pid().as_u32()));
        // A launcher may start the real program under the same name, and an agent may start subagents.
        let is_inner = lineage[1..].first().is_some_and(|parent| source_of(parent).as_ref() == Some(&source));
        if is_inner && !sessions.iter().any(|session| session.pid == Some(process.pid().as_u32())) {
            continue;
        }
        let terminal = terminal_at.map(|index| lineage[index]);
        agents.push(AgentProcess {
            pid: process.pid().as_u32(),
            source,
            folder: process.cwd().map(Path::to_owned),
            started_ms: process.start_time() as i64 * 1000,
            terminal: terminal.map(|terminal| terminal.pid().as_u32()),
            has_shell: terminal.is_some_and(|it| source_of(it).is_none() && !it.cmd().iter().any(|word| word == "-c")),
        });
    }
    agents.sort_by_key(|agent| (agent.started_ms, agent.pid));
    agents
}

/// An adapter says which session its agent has open. Without one, we go by which sessions of the agent's folder were
/// active since it began. `all` is sorted by the time of start.
pub fn open_session(process: &AgentProcess, all: &[AgentProcess], sessions: &[Session]) -> OpenSession {
    let claimed_by = |pid: u32| sessions.iter().filter(move |session| session.pid == Some(pid));
    // One process can hold several sessions, and does not say which of them is on the screen.
    match claimed_by(process.pid).max_by_key(|session| session.last_active_ms) {
        Some(latest) if claimed_by(process.pid).count() == 1 => return OpenSession::Known(latest.key.clone()),
        Some(latest) => return OpenSession::Likely(latest.key.clone()),
        None => {}
    }
    let is_alike = |source: &ConversationSource, folder: &Option<PathBuf>| {
        *source == process.source && folder.is_some() && *folder == process.folder
    };
    let rivals: Vec<&AgentProcess> = all
        .iter()
        .filter(|other| is_alike(&other.source, &other.folder) && claimed_by(other.pid).next().is_none())
        .collect();
    let mut candidates: Vec<&Session> =
        sessions.iter().filter(|session| is_alike(&session.source, &session.folder) && session.pid.is_none()).collect();
    let Some(first) = rivals.first() else { return OpenSession::Unknown };
    let was_active = |session: &Session| session.last_active_ms + START_TOLERANCE_MS >= first.started_ms;
    if rivals.len() == 1 {
        let active = candidates.iter().filter(|session| was_active(session)).count();
        return match candidates.into_iter().max_by_key(|session| session.last_active_ms) {
            Some(session) if active == 1 => OpenSession::Known(session.key.clone()),
            Some(session) => OpenSession::Likely(session.key.clone()),
            None => OpenSession::Unknown,
        };
    }
    // If each of several agents has made one new session, the sessions are in the same order as the agents.
    candidates.retain(|session| was_active(session));
    candidates.sort_by_key(|session| session.created());
    let is_made_at_start = |(session, rival): (&&Session, &&AgentProcess)| {
        session.created().is_some_and(|(seconds, _)| seconds as i64 * 1000 + START_TOLERANCE_MS >= rival.started_ms)
    };
    match rivals.iter().position(|rival| rival.pid == process.pid) {
        Some(index) if candidates.len() == rivals.len() && candidates.iter().zip(&rivals).all(is_made_at_start) => {
            OpenSession::Likely(candidates[index].key.clone())
        }
        _ => OpenSession::Unknown,
    }
}

/// Asks the agent to end, as closing its terminal would, and waits until it has. Blocks.
pub fn stop(agent: &AgentProcess) -> Result<()> {
    let still_running = || ErrorKind::Agent.error("The agent is still running. Quit it, then resume the fork.");
    let (mut system, pid) = (System::new().map_err(|_| still_running())?, Pid::from_u32(agent.pid));
    for check in 0..STOP_CHECKS {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, ProcessRefreshKind::nothing());
        match system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie) {
            None => return Ok(()),
            Some(process) if check == 0 && process.kill_with(Signal::Term) != Some(true) => break,
            Some(_) => std::thread::sleep(STOP_CHECK_INTERVAL),
        }
    }
    Err(still_running())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: i64 = 60_000;

    fn process(pid: u32, source: &'static str, started_minute: i64) -> AgentProcess {
        let (source, folder) = (ConversationSource::named(source), Some("/project".into()));
        AgentProcess { pid, source, folder, started_ms: started_minute * MINUTE, terminal: None, has_shell: false }
    }

    fn session(source: &'static str, created_minute: Option<i64>, active_minute: i64) -> Session {
        let id = match created_minute {
            Some(minute) => Uuid::new_v7(uuid::Timestamp::from_unix(uuid::NoContext, minute as u64 * 60, 0)),
            None => Uuid::new_v4(),
        };
        Session {
            key: ConversationKey { workspace: "file:///project".into(), name: format!("{source}:{id}") },
            source: ConversationSource::named(source),
            folder: Some("/project".into()),
            pid: None,
            last_active_ms: active_minute * MINUTE,
        }
    }

    fn matches(processes: &[AgentProcess], sessions: &[Session]) -> Vec<String> {
        let index = |key: ConversationKey| sessions.iter().position(|session| session.key == key).unwrap();
        let describe = |process| match open_session(process, processes, sessions) {
            OpenSession::Known(key) => format!("known {}", index(key)),
            OpenSession::Likely(key) => format!("likely {}", index(key)),
            OpenSession::Unknown => "unknown".to_owned(),
        };
        processes.iter().map(describe).collect()
    }

    #[test]
    fn agents_of_different_kinds_each_get_their_own_latest_session() {
        let sessions = [session("a", None, 12), session("b", None, 30), session("a", None, 20)];
        assert_eq!(matches(&[process(1, "a", 10), process(2, "b", 11)], &sessions), ["likely 2", "known 1"]);
    }

    #[test]
    fn an_agent_that_has_written_nothing_is_only_likely_to_continue_the_last_session() {
        assert_eq!(
            matches(&[process(1, "a", 10), process(2, "b", 11)], &[session("a", None, 5)]),
            ["likely 0", "unknown"]
        );
    }

    #[test]
    fn a_session_of_another_folder_is_no_candidate() {
        let elsewhere = Session { folder: Some("/project/below".into()), ..session("a", None, 12) };
        assert_eq!(matches(&[process(1, "a", 10)], &[elsewhere]), ["unknown"]);
    }

    #[test]
    fn an_adapters_word_counts_and_leaves_the_other_session_to_the_other_agent() {
        let sessions = [session("a", None, 12), Session { pid: Some(1), ..session("a", None, 30) }];
        assert_eq!(matches(&[process(1, "a", 10), process(2, "a", 11)], &sessions), ["known 1", "known 0"]);
    }

    #[test]
    fn of_several_sessions_in_one_process_the_latest_is_likely_to_be_open() {
        let sessions = [12, 30, 20].map(|minute| Session { pid: Some(1), ..session("a", None, minute) });
        assert_eq!(matches(&[process(1, "a", 10)], &sessions), ["likely 1"]);
    }

    #[test]
    fn two_agents_of_one_kind_are_told_apart_only_by_when_their_sessions_began() {
        let both = [process(1, "a", 10), process(2, "a", 15)];
        assert_eq!(matches(&both, &[session("a", Some(15), 16), session("a", Some(10), 30)]), ["likely 1", "likely 0"]);
        assert_eq!(matches(&both, &[session("a", None, 16), session("a", None, 30)]), ["unknown", "unknown"]);
        assert_eq!(matches(&both, &[session("a", Some(1), 16), session("a", Some(10), 30)]), ["unknown", "unknown"]);
        assert_eq!(matches(&both, &[session("a", Some(15), 16)]), ["unknown", "unknown"]);
    }
}
