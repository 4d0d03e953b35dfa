fn main() -> Result<(), gangplank::Error> {
    gangplank::build("src/solver.mlir")
}
