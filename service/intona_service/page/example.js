// The bundled class: three synthetic students reading four sentences.

import { readFile } from "./api.js";

const SENTENCES = [1, 2, 3, 4];
const STUDENTS = ["S01", "S02", "S03"];

async function fetched(path, signal) {
  return { path, file: await readFile(`page/example/${path}`, (answer) => answer.blob(), { signal }) };
}

export async function examplePair(signal) {
  const paths = ["NS_wav/1.wav", "Students_wav/S03_Sent01.wav"];
  const [model, attempt] = await Promise.all(paths.map((path) => fetched(path, signal)));
  return { model, attempt, sentence: "My neighbour is learning the violin." };
}

export function exampleClass(signal) {
  const paths = [
    "DTW_audio_list.xlsx",
    ...SENTENCES.map((number) => `NS_wav/${number}.wav`),
    ...STUDENTS.flatMap((student) => SENTENCES.map((number) => `Students_wav/${student}_Sent0${number}.wav`)),
  ];
  return Promise.all(paths.map((path) => fetched(path, signal)));
}
