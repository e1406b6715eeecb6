//! The requests that put the adapters into the agents, take them out and check them.

use std::path::PathBuf;
use std::sync::Arc;

use crate::api::agents::{RecordOfferParams, RecordOfferResult, SetupParams, SetupResult};
use crate::engine::Engine;
use crate::engine::services::blocking;
use crate::error::Result;
use crate::install::{self, DoctorReport, InstallReport, UninstallReport, report_text};
use crate::workspace;

pub async fn install(engine: Arc<Engine>, params: SetupParams) -> Result<SetupResult<InstallReport>> {
    let report = blocking(move || install::install(&engine.services().paths, params.agent.as_deref())).await?;
    Ok(SetupResult { text: report_text::install(&report), report })
}

pub async fn uninstall(engine: Arc<Engine>, params: SetupParams) -> Result<SetupResult<UninstallReport>> {
    blocking(move || {
        let paths = &engine.services().paths;
        let report = install::uninstall(paths, params.agent.as_deref())?;
        Ok(SetupResult { text: report_text::uninstall(&report, &paths.data), report })
    })
    .await
}

pub async fn doctor(engine: Arc<Engine>, workspace: String) -> Result<SetupResult<DoctorReport>> {
    let project = workspace::to_path(&workspace).unwrap_or_else(|| PathBuf::from("."));
    let report = blocking(move || install::doctor(&engine.services().paths, &project)).await?;
    Ok(SetupResult { text: report_text::doctor(&report), report })
}

pub async fn record_offer(engine: Arc<Engine>, params: RecordOfferParams) -> Result<RecordOfferResult> {
    let record =
        move || install::record_offer(&engine.services().paths.data, &params.agent, params.declined == Some(true));
    Ok(RecordOfferResult { is_first: blocking(record).await? })
}
