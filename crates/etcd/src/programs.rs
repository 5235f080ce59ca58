//! The programs that a run needs, and what to install when one is missing.

use std::path::{Path, PathBuf};
use std::process::Command;

use quorumlab_judge::EngineError;
use quorumlab_model::settings::EtcdVersion;
use serde::{Deserialize, Serialize};

const INSTALL_ETCD: &str =
    "Install it (Debian: apt-get install etcd-server etcd-client), or name one with --etcd PATH";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Programs {
    pub etcd: PathBuf,
    /// Only backups need it.
    pub etcdctl: Option<PathBuf>,
    /// Restores a backup: `etcdutl`, or before 3.5 `etcdctl`.
    pub etcdutl: Option<PathBuf>,
    pub ip: PathBuf,
    pub unshare: PathBuf,
}

impl Programs {
    pub fn find(etcd: Option<&Path>) -> Result<(Self, EtcdVersion), EngineError> {
        let etcd = which::which(etcd.unwrap_or("etcd".as_ref())).map_err(|_| {
            let place = etcd.map_or("on PATH".into(), |path| format!("at {}", path.display()));
            EngineError::Unavailable(format!("there is no etcd program {place}. {INSTALL_ETCD}"))
        })?;
        let version = version_of(&etcd)?;
        let companion = |name| which::which(etcd.with_file_name(name)).or(which::which(name)).ok();
        let etcdctl = companion("etcdctl");
        let etcdutl = match version {
            EtcdVersion(3, 4, _) => etcdctl.clone(),
            EtcdVersion(3, 5, _) => companion("etcdutl").or(etcdctl.clone()),
            _ => companion("etcdutl"),
        };
        let (ip, unshare) = (system_tool("ip", "iproute2")?, system_tool("unshare", "util-linux")?);
        Ok((Self { etcd, etcdctl, etcdutl, ip, unshare }, version))
    }
}

pub fn find_system_tool(name: &str) -> Option<PathBuf> {
    which::which(name).or(which::which_in(name, Some("/usr/sbin:/sbin"), "/")).ok()
}

fn system_tool(name: &str, package: &str) -> Result<PathBuf, EngineError> {
    find_system_tool(name).ok_or_else(|| {
        EngineError::Unavailable(format!(
            "running etcd needs the `{name}` program. Install it (Debian: apt-get install {package})"
        ))
    })
}

fn version_of(etcd: &Path) -> Result<EtcdVersion, EngineError> {
    let unusable = |why: String| {
        let advice = "quorumlab runs etcd 3.4 to 3.6";
        EngineError::Unavailable(format!("{} {why}, and {advice}. {INSTALL_ETCD}", etcd.display()))
    };
    // etcd refuses some combinations of `ETCD_` variables even when asked for its version.
    let output = Command::new(etcd).arg("--version").env_clear().output();
    let output = output.map_err(|error| unusable(format!("does not run ({error})")))?;
    match read_version(&String::from_utf8_lossy(&output.stdout)) {
        Some(version @ EtcdVersion(3, 4..=6, _)) => Ok(version),
        Some(EtcdVersion(major, minor, _)) => Err(unusable(format!("is etcd {major}.{minor}"))),
        None => Err(unusable("does not say that it is etcd".into())),
    }
}

fn read_version(text: &str) -> Option<EtcdVersion> {
    let version = text.lines().find_map(|line| line.strip_prefix("etcd Version: "))?;
    let mut parts = version.trim().split(['.', '-', '+']).map(|part| part.parse().ok());
    Some(EtcdVersion(parts.next()??, parts.next()??, parts.next()??))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_with_or_without_a_suffix() {
        assert_eq!(read_version("etcd Version: 3.4.23\nGit SHA: x\n"), Some(EtcdVersion(3, 4, 23)));
        assert_eq!(read_version("etcd Version: 3.6.0-rc.1\n"), Some(EtcdVersion(3, 6, 0)));
        assert_eq!(read_version("etcdctl version: 3.4.23\n"), None);
    }
}
