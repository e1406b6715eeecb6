//! The agent's list of tasks. Some tools send the whole list, and some change one task at a time.

use indexmap::IndexMap;
use serde_json::Value;

use super::action::{Task, TaskStatus};
use super::tool_use::ReplyDetail;

pub fn task_status(word: &str) -> TaskStatus {
    match word.to_ascii_lowercase().replace(['-', ' '], "_").as_str() {
        "completed" | "complete" | "done" | "passed" | "verified" => TaskStatus::Completed,
        "cancelled" | "canceled" | "deleted" | "skipped" => TaskStatus::Cancelled,
        "in_progress" | "active" | "doing" => TaskStatus::InProgress,
        _ => TaskStatus::Pending,
    }
}

pub fn whole_list(arguments: &Value) -> Option<Vec<Task<'_>>> {
    let list =
        ["todos", "plan", "todoList", "items", "tasks"].iter().find_map(|name| arguments.get(name)?.as_array())?;
    Some(list.iter().filter_map(task).collect())
}

fn task(item: &Value) -> Option<Task<'_>> {
    let named = ["content", "step", "subject", "title", "text"].iter().find_map(|name| item.get(name)?.as_str());
    let status = item["status"].as_str().map_or(TaskStatus::Pending, task_status);
    Some(Task { text: named.or(item.as_str())?.into(), status })
}

/// The list that the tools which change one task at a time have built.
#[derive(Default)]
pub struct NumberedTasks<'a> {
    by_id: IndexMap<String, Task<'a>>,
}

impl<'a> NumberedTasks<'a> {
    /// Applies a call that succeeded. Gives the list, if the call was about a task that we know.
    pub fn apply(&mut self, arguments: &'a Value, detail: ReplyDetail<'a>) -> Option<Vec<Task<'a>>> {
        match (detail, &arguments["taskId"]) {
            (ReplyDetail::Tasks(tasks), _) => {
                self.by_id = tasks.into_iter().map(|(id, task)| (id.to_owned(), task)).collect();
            }
            (ReplyDetail::TaskId(id), _) => {
                self.by_id.insert(id.to_owned(), task(arguments)?);
            }
            (_, Value::Null) => {
                self.by_id.insert((self.by_id.len() + 1).to_string(), task(arguments)?);
            }
            (_, id) => {
                let task = self.by_id.get_mut(id.to_string().trim_matches('"'))?;
                if let Some(status) = arguments["status"].as_str() {
                    task.status = task_status(status);
                }
                if let Some(subject) = arguments["subject"].as_str() {
                    task.text = subject.into();
                }
            }
        }
        Some(self.by_id.values().cloned().collect())
    }
}
