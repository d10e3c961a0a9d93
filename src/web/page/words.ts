import { en, type Wording } from "../../messages/en.js";

export const w: Wording = en;
