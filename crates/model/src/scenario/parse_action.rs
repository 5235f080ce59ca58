//! Reading an action, after its verb.

use std::time::Duration;

use super::cursor::{Cursor, Parsed};
use super::{Action, LinkChange, SpikeSpans, Who};
use crate::Name;
use crate::trouble::{Disorder, Trouble};
use crate::units::{parse_count, parse_duration};
use crate::{InputError, limits};

pub const VERBS: &[&str] = &[
    "elect",
    "power-off",
    "power-on",
    "stop",
    "start",
    "freeze",
    "thaw",
    "fail",
    "repair",
    "cut",
    "isolate",
    "flap",
    "link",
    "heal",
    "disk",
    "wipe",
    "add",
    "promote",
    "remove",
    "put",
    "get",
    "backup",
    "restore",
    "force-new-cluster",
    "clock",
    "messages",
    "burst",
    "change-membership",
    "trigger",
];

pub(super) fn action(verb: &str, cursor: &mut Cursor<'_>) -> Parsed<Action> {
    Ok(match verb {
        "elect" => Action::Elect(cursor.who()?),
        "power-off" => Action::PowerOff(cursor.who()?),
        "power-on" => Action::PowerOn(cursor.who()?),
        "stop" => Action::Stop(cursor.who()?),
        "start" => Action::Start(cursor.who()?),
        "freeze" => Action::Freeze(cursor.who()?),
        "thaw" => Action::Thaw(cursor.who()?),
        "fail" => Action::Fail(domain_or_link(cursor)?),
        "repair" => Action::Repair(domain_or_link(cursor)?),
        "cut" => Action::Cut {
            from: cursor.who()?,
            one_way: cursor.accept_symbol("->"),
            to: cursor.who()?,
        },
        "isolate" => Action::Isolate(cursor.who()?),
        "flap" => Action::Flap {
            between: pair(cursor)?,
            down: cursor.span_after("down")?,
            up: cursor.span_after("up")?,
        },
        "link" => Action::Link { between: pair(cursor)?, change: link_change(cursor)? },
        "heal" => Action::Heal((!cursor.at_end()).then(|| pair(cursor)).transpose()?),
        "disk" => {
            match (cursor.who()?, cursor.one_of(&["fsync", "stall", "errors", "late-flushes"])?) {
                (who, "fsync") => {
                    Action::DiskFsync(who, cursor.value("a duration")?, spikes(cursor)?)
                }
                (who, "stall") => Action::DiskStall(who),
                (who, "errors") => {
                    Action::Trouble(who, Trouble::StorageErrors(cursor.value("a percentage")?))
                }
                (who, _) => Action::Trouble(who, Trouble::LateFlushes(delay(cursor)?)),
            }
        }
        "clock" => {
            let who = cursor.who()?;
            cursor.one_of(&["rate"])?;
            Action::Trouble(who, Trouble::Clock(cursor.value("a percentage")?))
        }
        "messages" => Action::Trouble(cursor.who()?, Trouble::Messages(disorder(cursor)?)),
        "burst" => Action::Burst {
            writes: cursor.parsed("a number of writes", burst)?,
            via: cursor.who_after("via")?,
        },
        "change-membership" => {
            let (voters, mut retain, mut via) = (cursor.who()?, false, None);
            while let Some(option) = cursor.option(&["retain", "via"])? {
                match option {
                    "retain" => retain = true,
                    _ => once(&mut via, option, cursor, Cursor::who)?,
                }
            }
            Action::ChangeMembership { voters, retain, via }
        }
        "trigger" => Action::Trigger(cursor.value("what to trigger")?, cursor.who()?),
        "wipe" => Action::Wipe(cursor.who()?),
        "add" => {
            let joining = cursor.value("`learner`, `voter` or `member`")?;
            let name = cursor.new_name()?;
            cursor.one_of(&["in"])?;
            let site = cursor.name("a site")?;
            let (mut broken, mut via) = (false, None);
            while let Some(option) = cursor.option(&["broken", "via"])? {
                match option {
                    "broken" => broken = true,
                    _ => once(&mut via, option, cursor, Cursor::who)?,
                }
            }
            Action::Add { joining, name, site, broken, via }
        }
        "promote" => Action::Promote { name: cursor.name("a learner")?, via: via(cursor)? },
        "remove" => Action::Remove { who: cursor.who()?, via: via(cursor)? },
        "put" => Action::Put {
            key: cursor.text("a key")?.text.into(),
            value: cursor.text("a value")?.text.into(),
            via: cursor.who_after("via")?,
        },
        "get" => Action::Get {
            key: cursor.text("a key")?.text.into(),
            via: cursor.who_after("via")?,
            stale: cursor.option(&["stale"])?.is_some(),
        },
        "backup" => Action::Backup {
            name: cursor.name("a backup's name")?,
            from: cursor.who_after("from")?,
        },
        "restore" => Action::Restore {
            name: cursor.name("a backup's name")?,
            onto: cursor.who_after("onto")?,
        },
        "force-new-cluster" => Action::ForceNewCluster(cursor.who()?),
        _ => unreachable!("`{verb}` is listed but not parsed"),
    })
}

fn pair(cursor: &mut Cursor<'_>) -> Parsed<[Who; 2]> {
    Ok([cursor.who()?, cursor.who()?])
}

fn via(cursor: &mut Cursor<'_>) -> Parsed<Option<Who>> {
    cursor.option(&["via"])?.map(|_| cursor.who()).transpose()
}

fn spikes(cursor: &mut Cursor<'_>) -> Parsed<Option<SpikeSpans>> {
    if cursor.option(&["spikes"])?.is_none() {
        return Ok(None);
    }
    Ok(Some(SpikeSpans { length: cursor.value("a duration")?, every: cursor.span_after("every")? }))
}

fn link_change(cursor: &mut Cursor<'_>) -> Parsed<LinkChange> {
    let mut change = LinkChange::default();
    while let Some(key) = cursor.option(&["rtt", "jitter", "loss", "bandwidth", "mtu"])? {
        match key {
            "rtt" => once(&mut change.rtt, key, cursor, |it| it.value("a duration")),
            "jitter" => once(&mut change.jitter, key, cursor, |it| it.value("a duration")),
            "loss" => once(&mut change.loss, key, cursor, |it| it.value("a percentage")),
            "bandwidth" => once(&mut change.bandwidth, key, cursor, |it| it.value("a bandwidth")),
            _ => once(&mut change.mtu, key, cursor, |it| it.parsed("a size in bytes", mtu)),
        }?;
    }
    Ok(change)
}

fn delay(cursor: &mut Cursor<'_>) -> Parsed<Duration> {
    cursor.parsed("a duration", |text| {
        limits::no_longer("a delay", parse_duration(text)?, limits::DELAY)
    })
}

fn disorder(cursor: &mut Cursor<'_>) -> Parsed<Disorder> {
    let (mut delayed, mut duplicated) = (None, None);
    let mut key = cursor.one_of(&["delayed", "duplicated", "in-order"])?;
    if key == "in-order" {
        return Ok(Disorder::default());
    }
    while key != "up-to" {
        let share = if key == "delayed" { &mut delayed } else { &mut duplicated };
        once(share, key, cursor, |it| it.value("a percentage"))?;
        key = cursor.one_of(&["delayed", "duplicated", "up-to"])?;
    }
    let (delayed, duplicated) = (delayed.unwrap_or_default(), duplicated.unwrap_or_default());
    Ok(Disorder { delayed, duplicated, up_to: delay(cursor)? })
}

fn burst(text: &str) -> Parsed<u64> {
    match limits::at_most("writes in a burst", parse_count(text)?, limits::BURST)? {
        0 => Err(InputError::new("a burst needs at least 1 write")),
        writes => Ok(writes),
    }
}

fn mtu(text: &str) -> Parsed<u32> {
    match limits::at_most("mtu", parse_count(text)?, limits::MTU.into())? {
        0 => Err(InputError::new("mtu must be at least 1")),
        bytes => Ok(bytes as u32),
    }
}

/// Reads the value of an option that may be given only once.
fn once<'a, T>(
    slot: &mut Option<T>,
    key: &str,
    cursor: &mut Cursor<'a>,
    read: impl FnOnce(&mut Cursor<'a>) -> Parsed<T>,
) -> Parsed<()> {
    if slot.is_some() {
        return Err(InputError {
            message: format!("`{key}` is given twice"),
            ..cursor.expected("")
        });
    }
    *slot = Some(read(cursor)?);
    Ok(())
}

/// A default link is named after both its sites, so this can be longer than any declared name.
fn domain_or_link(cursor: &mut Cursor<'_>) -> Parsed<Name> {
    Ok(cursor.word("a domain or a link")?.text.as_ref().into())
}
