//! The pipeline on the command line: a flag for each pass, or `--pass-pipeline`.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, Error, FromArgMatches};
use gangplank_lowering::Pass;
use gangplank_lowering::manager::Pipeline;
use gangplank_lowering::pipeline::all_passes;

const PIPELINE: &str = "pass-pipeline";

pub struct PassFlags {
    pub pipeline: Pipeline,
}

fn flag(pass: &Pass) -> Arg {
    let options = pass
        .options
        .iter()
        .map(|option| format!("\n  {}={}: {}", option.name, option.default, option.help));
    Arg::new(pass.name)
        .long(pass.name)
        .help(options.fold(pass.summary.to_owned(), |help, option| help + &option))
        .help_heading("Passes, run in the order given")
        .action(ArgAction::Append)
        .value_name("OPTIONS")
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("")
        .conflicts_with(PIPELINE)
}

impl Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        let pipeline = Arg::new(PIPELINE)
            .long(PIPELINE)
            .short('p')
            .value_name("PIPELINE")
            .help(
                "The passes to run, such as \
                   'builtin.module(inline, gpu.module(canonicalize, cse))'",
            );
        command
            .arg(pipeline)
            .args(all_passes().into_iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let passes = all_passes();
        let mut flags = Vec::new();
        for &pass in &passes {
            let positions = matches.indices_of(pass.name).into_iter().flatten();
            let options = matches.get_many::<String>(pass.name).into_iter().flatten();
            flags.extend(
                positions
                    .zip(options)
                    .map(|(position, options)| (position, pass, options)),
            );
        }
        flags.sort_unstable_by_key(|&(position, ..)| position);
        let listed = Pipeline::parse(
            matches
                .get_one::<String>(PIPELINE)
                .map_or("", String::as_str),
            &passes,
        );
        let pipeline = flags
            .into_iter()
            .fold(listed, |pipeline, (_, pass, options)| {
                pipeline?.pass_with_text(pass, options)
            });
        pipeline
            .map(|pipeline| Self { pipeline })
            .map_err(|message| Error::raw(ErrorKind::InvalidValue, message))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
