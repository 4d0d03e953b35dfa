//! `gangplank fc`.

use std::ffi::OsString;

use clap::Parser;
use gangplank::driver::Bundler;
use gangplank_fortran::check;
use gangplank_fortran::driver::{self, Driver};
use gangplank_runtime::raw::cache_folder;

use crate::Failure;
use crate::remarks::RemarkOptions;
use crate::target::TargetOptions;

/// Ours, with whether each takes a value. All else is flang's.
const OWN_FLAGS: [(&str, bool); 9] = [
    (check::OPTION, false),
    ("--target", true),
    ("--f64", true),
    ("--fast-math", false),
    ("--unchecked", false),
    ("--remarks", false),
    ("--one-thread", false),
    ("--help", false),
    ("-h", false),
];

#[derive(clap::Args)]
#[command(mut_arg("tuning", |tuning| tuning.hide(true)))]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    remarks: RemarkOptions,
    /// Build a program that looks for races and for uninitialized or stale data, on the CPU
    #[arg(long)]
    check: bool,
    /// Run the host's code on one thread, so that the program needs no OpenMP library
    #[arg(long)]
    one_thread: bool,
    /// Files and flags, as flang takes them
    #[arg(value_name = "ARGUMENT", value_hint = clap::ValueHint::FilePath)]
    arguments: Vec<OsString>,
}

/// The options that an object was compiled with.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct Kept {
    #[command(flatten)]
    target: TargetOptions,
}

/// Puts flang's arguments after a `--`, since ours may stand anywhere among them.
pub fn with_own_flags_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_none_or(|command| command != "fc") {
        return arguments;
    }
    let mut given = arguments.split_off(2).into_iter();
    let mut others = vec!["--".into()];
    while let Some(argument) = given.next() {
        let text = argument.to_string_lossy();
        let (name, has_value) = text
            .split_once('=')
            .map_or((&*text, false), |(name, _)| (name, true));
        match OWN_FLAGS.iter().find(|flag| flag.0 == name) {
            Some((_, true)) if !has_value => {
                arguments.extend([argument].into_iter().chain(given.next()))
            }
            Some(_) => arguments.push(argument),
            None => others.push(argument),
        }
    }
    [arguments, others].concat()
}

pub fn run(options: &Options) -> Result<(), Failure> {
    // Before any work, so that a mistake shows even in a command that compiles no kernel.
    drop(bundler(&options.target)?);
    let mut words = options.target.words();
    if options.check {
        words.push(check::OPTION.into());
    }
    let driver = Driver {
        arguments: &options.arguments,
        options: &words,
        bundler: |words| {
            let kept = Kept::try_parse_from(words).map_err(|error| error.to_string())?;
            bundler(&kept.target).map_err(|failure| match failure {
                Failure::Usage(message) => message,
                Failure::Error(error) => error.message,
                Failure::Reported | Failure::ClosedPipe => "the targets can't be used".into(),
            })
        },
        wants_remarks: options.remarks.remarks,
        is_single_threaded: options.one_thread,
        cache: cache_folder(),
    };
    driver.run().map_err(|failure| match failure {
        driver::Failure::Message(message) => Failure::error(message),
        driver::Failure::Reported => Failure::Reported,
    })
}

fn bundler(options: &TargetOptions) -> Result<Bundler, Failure> {
    options.bundler(options.native()?.as_ref(), true)
}
