//! A machine's own network: a namespace whose only way out is a device that the switch holds.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::Path;
use std::sync::Arc;

use nix::sched::{CloneFlags, setns, unshare};
use tokio::process::Command;
use tun_rs::{DeviceBuilder, SyncDevice};

/// Addresses from a block that is set aside for test networks.
const FIRST: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
const TUN: &str = "/dev/net/tun";
const DEVICE: &str = "wire";

/// Where a member serves the clients on its machine.
pub const CLIENT_ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 2379);

/// A machine's place among those of the run, which gives it its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MachineId(pub usize);

impl MachineId {
    pub fn at(address: Ipv4Addr) -> Self {
        Self(address.to_bits().wrapping_sub(FIRST.to_bits()) as usize)
    }

    pub fn of_peer_url(url: &str) -> Option<Self> {
        Some(Self::at(*url.strip_prefix("http://")?.parse::<SocketAddrV4>().ok()?.ip()))
    }

    pub fn address(self) -> Ipv4Addr {
        Ipv4Addr::from_bits(FIRST.to_bits() + self.0 as u32)
    }

    /// Where its member serves API servers.
    pub fn client_url(self) -> String {
        format!("http://{}:{}", self.address(), CLIENT_ADDRESS.port())
    }

    pub fn peer_url(self) -> String {
        format!("http://{}:2380", self.address())
    }
}

/// It lasts until the machine loses power, so no connection outlives that.
#[derive(Clone)]
pub struct Network(Arc<File>);

impl Network {
    pub async fn create(host: MachineId, ip: &Path) -> io::Result<(Self, SyncDevice)> {
        unshare(CloneFlags::CLONE_NEWNET)?;
        let network = Self(Arc::new(File::open("/proc/thread-self/ns/net")?));
        // Where the file is missing, the builder would create it on the host.
        let device = fs::metadata(TUN).and_then(|_| DeviceBuilder::new().name(DEVICE).build_sync());
        let device = device.map_err(|error| io::Error::other(format!("{TUN}: {error}")))?;
        device.set_nonblocking(true)?;
        let address = format!("{}/16", host.address());
        for arguments in
            [&["link", "set", "lo", "up"][..], &["addr", "add", &address, "dev", DEVICE]]
        {
            network.enter()?;
            super::run(Command::new(ip).args(arguments)).await?;
        }
        Ok((network, device))
    }

    /// Moves this thread here. Other tasks move it too, so that holds only until the next await.
    pub fn enter(&self) -> io::Result<()> {
        Ok(setns(&*self.0, CloneFlags::CLONE_NEWNET)?)
    }
}
