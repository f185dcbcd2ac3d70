/** The test command passes this where `resolveSettings` takes the added config keys. It has no flag for any of them. */
export class UserModules {}
