//! The built-in lessons and challenges.

use quorumlab_model::Source;
use quorumlab_web::Course;

macro_rules! files {
    ($folder:literal: $($number:literal $name:literal,)*) => {
        [$(($name, include_str!(concat!("../../scenarios/", $folder, "/", $number, "-", $name, ".scenario")))),*]
    };
}

/// Each one's name and file, in the order of the course.
pub const LESSONS: [(&str, &str); 12] = files!["lessons":
    "01" "majority",
    "02" "two-voters",
    "03" "vpn",
    "04" "two-leaders",
    "05" "stale-reads",
    "06" "timed-out-write",
    "07" "two-sites",
    "08" "learners",
    "09" "remove-before-add",
    "10" "split-brain",
    "11" "plain-openraft",
    "12" "stranded-clients",
];

const CHALLENGES: [(&str, &str); 6] = files!["challenges":
    "01" "stop-writes",
    "02" "two-claims",
    "03" "lose-a-write",
    "04" "place-five",
    "05" "replace-a-voter",
    "06" "two-histories",
];

pub fn builtin() -> Course {
    let mut course = Course::default();
    for (name, text) in LESSONS.iter().chain(&CHALLENGES) {
        course.add(name, &Source::new(name, text)).expect("a built-in file has all its parts");
    }
    course
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use quorumlab_sim::Simulator;
    use quorumlab_web::Playground;

    use super::*;

    #[test]
    fn every_file_is_built_in() {
        let scenarios = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios");
        let files = |folder| scenarios.join(folder).read_dir().unwrap().count();
        let Course { lessons, challenges } = builtin();
        assert_eq!((files("lessons"), files("challenges")), (lessons.len(), challenges.len()));
        assert!(lessons.iter().all(|lesson| lesson.choices.len() >= 3));
    }

    #[test]
    fn each_challenge_is_solved_by_its_solution_and_not_before() {
        let playground = Playground { script: String::new(), course: builtin() };
        for (name, _) in CHALLENGES {
            playground.prove(&Simulator::default(), name).unwrap();
        }
    }
}
