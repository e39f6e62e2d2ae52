//! The worker's side.

pub(crate) mod builtin;
mod children;
mod command;
mod crash;
mod host_state;
mod job_control;
mod launched;
pub(crate) mod native;
mod values;

use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::{process, thread};

use fgdb_store::{Error, Result};

use crate::platform::{self, Channel, tracer};
use crate::script::environments::used_by_native_block;
use crate::serve::builtin::Builtin;
use crate::serve::children::Parent;
use crate::serve::job_control::JobControl;
use crate::worker::protocol::{Answer, Job, Mode, Order, Reply};

/// Serves one job on stdin and stdout, then ends the process. The program that
/// [`Config::worker`](crate::Config::worker) names calls it before it does anything else.
pub fn serve_builtins(builtins: &[Builtin]) -> ! {
    let Ok(channel) = platform::take_channel() else {
        process::exit(1)
    };
    let machine = launched::machine();
    Reply::Started { machine }.send(&channel.replies);
    let Ok((order, unread)) = read_order(&channel) else {
        process::exit(1)
    };
    let Order {
        job,
        time_limit,
        launched_for,
    } = order;
    let jobs = BufReader::new(Cursor::new(unread).chain(channel.jobs));
    let is_launched = launched_for.is_some();
    if is_launched {
        platform::lead_own_tree();
    }
    if job.library().is_some() {
        crash::watch(&channel.replies);
    }
    let control = &JobControl::new(&job, channel.replies, is_launched);
    thread::scope(|scope| {
        scope.spawn(move || {
            // The lines end when the host closes the channel, or dies.
            for _request in jobs.lines().map_while(io::Result::ok) {
                scope.spawn(|| control.stop(Error::cancelled()));
            }
            control.leave()
        });
        if let Some(limit) = time_limit {
            scope.spawn(move || control.stop_at(limit));
        }
        // A panic would leave this thread waiting for the others.
        let guarded = AssertUnwindSafe(|| {
            if let Some(folder) = &launched_for {
                launched::enter(folder)?;
            }
            work(job, builtins, control)
        });
        let Ok(result) = panic::catch_unwind(guarded) else {
            process::abort()
        };
        platform::flush_c_streams();
        let _ = io::stdout().flush();
        control.answer(result);
        if is_launched {
            control.leave()
        }
        // Staying until the host ends the tree keeps the block's stray children findable.
    });
    control.leave()
}

/// Reads the order, and returns it with what has arrived behind it. If the job is to be traced, the
/// worker restarts, and reads it once more.
fn read_order(channel: &Channel) -> io::Result<(Order<Job>, Vec<u8>)> {
    let before_restart = Cursor::new(tracer::unread_before_restart());
    let mut jobs = BufReader::new(before_restart.chain(&channel.jobs));
    let mut line = String::new();
    jobs.read_line(&mut line)?;
    let order: Order<Job> = serde_json::from_str(&line)?;
    if matches!(&order.job, Job::Native(call) if call.own_folders.is_some()) {
        tracer::restart_traced(channel, &[line.as_bytes(), jobs.buffer()].concat());
    }
    Ok((order, jobs.buffer().into()))
}

fn work(job: Job, builtins: &[Builtin], control: &JobControl) -> Result<Answer> {
    let load = |source| native::load(source, builtins);
    match &job {
        Job::Inspect(source) => native::inspect(&load(source)?),
        Job::Probe { library, last } => native::probe(library, *last),
        Job::Dependencies(library) => native::dependencies(library),
        Job::Validate { source, sets } => Ok(native::validate(&load(source)?, sets)),
        Job::Native(call) => {
            let parent = Parent {
                output: &call.rounds[0][0].output,
                home: None,
                is_forked: false,
            };
            let load_and_run = || native::run(&load(&call.source)?, call, control);
            let answer = parent.run(control, || match call.mode {
                Mode::InState(state) => host_state::try_in(state, load_and_run),
                Mode::Values => values::try_values(&load(&call.source)?, &call.rounds[0][0]),
                _ => load_and_run(),
            })?;
            if let (Some(library), Some(own_folders)) = (job.library(), &call.own_folders)
                && let Some(usage) = used_by_native_block(library, own_folders)
            {
                control.send(&Reply::Used(Box::new(usage)));
            }
            Ok(answer)
        }
        Job::Command(call) => {
            command::run(call, control)?;
            Ok(Answer::Done)
        }
        Job::Script { call, lookup } => launched::run_script(call, lookup, control),
        Job::Present {
            runtime,
            modules,
            earlier,
            lookup,
        } => launched::present(runtime, modules, earlier, lookup, control),
    }
}
