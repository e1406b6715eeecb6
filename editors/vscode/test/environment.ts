export function requiredVariable(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`Set ${variable}, or run test.sh.`);
  return value;
}
