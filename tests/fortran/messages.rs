//! The remarks and warnings of a build.

use libtest_mimic::Trial;

use crate::support::outcome;
use crate::workspace::{Workspace, sources, trials_of};

pub fn trials() -> Vec<Trial> {
    trials_of(
        "messages",
        &[
            ("remarks", remarks),
            ("parallel_statements", parallel_statements),
            ("warnings", warnings),
        ],
    )
}

fn remarks(folder: &Workspace) {
    let nest = "subroutine scale(a, n)\nreal :: a(n, n)\n!$acc kernels\ndo j = 1, n\ndo i = 1, n\n\
                t = a(i, j)\na(i, j) = t*t\nend do\nend do\n!$acc end kernels\n";
    // Only a temporary that is read afterwards must end with the last iteration's value.
    for (after, remark) in [
        ("", "loop is parallel"),
        ("print *, t\n", "loop is sequential"),
    ] {
        folder.write("nest.f90", &format!("{nest}{after}end\n"));
        let run = outcome(&mut folder.fc("-c -fopenacc --target desktop --remarks nest.f90"));
        assert!(
            run.stderr
                .contains(&format!("nest.f90:4:1: remark: {remark}")),
            "{}",
            run.stderr
        );
    }
}

fn parallel_statements(folder: &Workspace) {
    let statements = [
        "e = maxval(abs(a)) + sum(a, mask=a > 0) + count(a > 1) + norm2(a)",
        "a = 0",
        "forall (i=1:n, j=1:n) a(i, j) = a(j, i)",
        "forall (i=2:n, j=1:n - 1) a(i, j) = a(i - 1, j + 1)",
        "do j = 1, n; do i = 1, n; if (i > j) then; t = 1; else; t = 2; end if; a(i, j) = t; \
         end do; end do",
    ];
    let body = statements.join("\n");
    folder.write(
        "all.f90",
        &format!(
            "subroutine s(a, n, e)\nreal a(n, n)\n!$acc kernels\n{body}\n!$acc end kernels\nend\n"
        ),
    );
    let said = outcome(&mut folder.fc("-c -fopenacc --target desktop --remarks all.f90")).stderr;
    assert!(
        said.contains("loop is parallel") && !said.contains("sequential"),
        "{said}"
    );
}

fn warnings(folder: &Workspace) {
    let source = sources().join("driver/mistakes.f90");
    crate::programs::build(folder, &source, "-c -fopenacc -fopenmp --target desktop").unwrap();
}
