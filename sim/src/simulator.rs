//! The simulator, for the built-in key-value store or for a user's application.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fmt, panic, thread};

use openraft::Config;
use quorumlab_engine::real_storage::Habits;
use quorumlab_engine::{BuiltInLab, simulate};
use quorumlab_judge::{Engine, EngineError, Lab, Setup};
use quorumlab_model::settings::{Behaviour, Tuning};
use quorumlab_model::{InputError, Plan, Setting, Settings};

use crate::adapter::Adapted;
use crate::application::Plugged;
use crate::{Adapter, Application, Error, SimRuntime, Types};

type Open = dyn Fn(&Setup) -> Result<Box<dyn Engine>, EngineError> + Send + Sync;

/// Runs scenarios on simulated machines. The default one replicates a key-value store.
#[derive(Clone)]
pub struct Simulator {
    open: Arc<Open>,
    /// `None` for the built-in store.
    pub(crate) subject: Option<Arc<Subject>>,
}

/// What the library knows of a user's application.
pub(crate) struct Subject {
    pub name: String,
    pub registers: bool,
    /// Only an adapter has one.
    pub config: Option<Config>,
    /// Only stores on real files have them.
    pub habits: Option<Arc<Habits>>,
}

impl Simulator {
    /// A simulator whose members are plain openraft with your stores, your workload and your `Config`.
    pub fn adapt<A: Adapter>(adapter: A) -> Self {
        let habits = (!adapter.on_disk()).then(|| Arc::new(Habits::new(adapter.patience())));
        let (name, config) = (Setting::application_name(&adapter.name()), Some(adapter.config()));
        let subject = Subject { name, registers: A::REGISTERS, config, habits: habits.clone() };
        let service = Adapted { adapter: Arc::new(adapter), habits };
        Self {
            open: Arc::new(move |setup| simulate(service.clone(), setup)),
            subject: Some(subject.into()),
        }
    }

    /// A simulator whose members run your stores and your workload, on a [`Disk`](crate::Disk).
    pub fn of<A: Application<Types: Types<AsyncRuntime = SimRuntime>>>(application: A) -> Self {
        let name = Setting::application_name(std::any::type_name::<A>());
        let subject = Subject { name, registers: A::REGISTERS, config: None, habits: None };
        let service = Plugged(application);
        Self {
            open: Arc::new(move |setup| simulate(service.clone(), setup)),
            subject: Some(subject.into()),
        }
    }

    pub(crate) fn config(&self) -> Option<&Config> {
        self.subject.as_ref()?.config.as_ref()
    }

    /// The application's name and its `Config` as settings, but for those that the user has `given`.
    pub(crate) fn settings<'a>(
        &self,
        given: impl IntoIterator<Item = &'a Setting>,
    ) -> Result<Vec<Setting>, Error> {
        let given = Vec::from_iter(given);
        let mut own =
            Vec::from_iter(self.subject.iter().map(|it| Setting::Application(it.name.clone())));
        if let Some(config) = self.config() {
            if given.contains(&&Setting::Behaviour(Behaviour::Etcd)) {
                let message =
                    "an adapter's application runs on plain openraft, and not by etcd's rules";
                return Err(Error::input(
                    InputError::new(message).with_help("take out `behaviour etcd`"),
                ));
            }
            let invalid =
                |error| InputError::new(format!("the adapter's `Config` is invalid: {error}"));
            own.extend(as_settings(
                &config.clone().validate().map_err(invalid).map_err(Error::input)?,
            ));
        }
        own.retain(|setting| given.iter().all(|it| it.key() != setting.key()));
        Ok(own)
    }

    /// The plan, with the application's settings under its own.
    pub(crate) fn fit(&self, Plan { scenario, topology, .. }: &Plan) -> Result<Plan, Error> {
        let given = scenario.settings.iter().map(|line| &line.value).chain(&topology.settings);
        Plan::new(scenario.clone(), topology.clone(), &self.settings(given)?).map_err(Error::input)
    }

    /// Does the work again if it taught us a habit of the stores that changes how a run goes.
    pub(crate) fn host<T: Send>(&self, work: impl Fn() -> T + Sync) -> T {
        let habits = self.subject.as_ref().and_then(|subject| subject.habits.as_ref());
        let learned = || {
            habits.map(|it| [&it.builder_blocks, &it.outlives_stores].map(|it| it.load(Relaxed)))
        };
        let (known, first) = (learned(), outside_tokio(&work));
        if learned() == known { first } else { self.host(work) }
    }
}

/// A simulation runs tokio runtimes of its own, which it cannot do inside a `#[tokio::test]`.
fn outside_tokio<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if tokio::runtime::Handle::try_current().is_err() {
        return work();
    }
    thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}

/// What the driver and the search must know of a `Config`, to be fair to it.
fn as_settings(config: &Config) -> Vec<Setting> {
    let heartbeat = Duration::from_millis(config.heartbeat_interval);
    let mut settings = vec![
        Setting::Behaviour(Behaviour::Openraft),
        Setting::Heartbeat(heartbeat),
        Setting::Election(Duration::from_millis(config.election_timeout_min)),
    ];
    // openraft gives an append one heartbeat, so a shorter one means a faster network than ours.
    let (round_trip, usual) = (heartbeat * 2 / 5, Settings::default());
    settings.extend((round_trip < usual.rtt).then_some(Setting::Rtt(round_trip)));
    settings.extend((round_trip < usual.fsync * 2).then_some(Setting::Fsync(round_trip / 2)));
    settings.extend((config.enable_pre_vote == Some(true)).then_some(Setting::PreVote(true)));
    let batch = config.max_payload_entries;
    let is_small = batch < Config::default().max_payload_entries;
    settings.extend(is_small.then_some(Setting::Tuning(Tuning::MaxPayloadEntries, batch)));
    settings
}

// Outcomes hold their simulator, and a test may well catch the panic of one's assertion.
impl UnwindSafe for Simulator {}
impl RefUnwindSafe for Simulator {}

impl Default for Simulator {
    fn default() -> Self {
        Self { open: Arc::new(|setup| BuiltInLab.open(setup)), subject: None }
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").finish_non_exhaustive()
    }
}

#[doc(hidden)]
impl Lab for Simulator {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        (self.open)(setup)
    }
}
