//! Loads a CSV file into memory, and prints how many values it has. The benchmark times this.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("usage: load FILE_OR_DIR")?;
    let values = f0_core::load_data_from_csv(path)?;
    println!("{}", values.len());
    Ok(())
}
