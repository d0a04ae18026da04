import "./styles/base.css";
import "./frame/theme.svelte";
import { mount } from "svelte";
import { link } from "./api/link.svelte";
import App from "./frame/App.svelte";

void link.open();
mount(App, { target: document.body });
