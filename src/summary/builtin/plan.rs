//! The to-do list, as the plan tools last left it.

use serde_json::Value;

use super::action::Action;
use super::outcome::Outcome;
use crate::conversation::MessageId;
use crate::format::tools::Purpose;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Waiting,
    UnderWay,
    Done,
    Dropped,
}

pub struct Task<'a> {
    pub text: &'a str,
    pub status: Status,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub id: MessageId,
    pub tasks: Vec<Task<'a>>,
}

impl Status {
    pub fn parse(word: &str) -> Self {
        match word.to_ascii_lowercase().replace(['-', ' '], "_").as_str() {
            "completed" | "complete" | "done" | "passed" | "verified" => Self::Done,
            "cancelled" | "canceled" | "deleted" | "skipped" => Self::Dropped,
            "in_progress" | "active" | "doing" => Self::UnderWay,
            _ => Self::Waiting,
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Waiting | Self::UnderWay)
    }
}

impl<'a> Plan<'a> {
    pub fn read(actions: &[Action<'a>]) -> Self {
        let mut plan = Self::default();
        for action in
            actions.iter().filter(|action| action.purpose == Purpose::Plan && action.outcome != Outcome::Failed)
        {
            let arguments = &action.call.arguments;
            let list = ["todos", "plan", "todoList", "items", "tasks"]
                .iter()
                .find_map(|field| arguments.get(field)?.as_array());
            // Tools that change one task at a time number them from 1.
            let number = action.field(&["taskId"]).and_then(|number| number.parse::<usize>().ok());
            match (list, number) {
                (Some(list), _) => plan.tasks = list.iter().filter_map(task).collect(),
                (None, Some(number)) => {
                    if let Some(task) = plan.tasks.get_mut(number.wrapping_sub(1)) {
                        task.status = action.field(&["status"]).map_or(task.status, Status::parse);
                    }
                }
                (None, None) if action.field(&["subject"]).is_some() => plan.tasks.extend(task(arguments)),
                (None, None) => continue,
            }
            plan.id = action.id;
        }
        plan
    }

    pub fn next(&self) -> Option<&Task<'a>> {
        let with = |status| self.tasks.iter().find(|task| task.status == status);
        with(Status::UnderWay).or_else(|| with(Status::Waiting))
    }
}

fn task(item: &Value) -> Option<Task<'_>> {
    let text = ["content", "step", "subject", "title", "text"]
        .iter()
        .find_map(|field| item.get(field)?.as_str())
        .or(item.as_str())?;
    Some(Task { text, status: item["status"].as_str().map_or(Status::Waiting, Status::parse) })
}
